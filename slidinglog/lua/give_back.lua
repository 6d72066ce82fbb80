-- Giving back: reports, recoveries and resets.
--
-- The shape of a log of failures also has:
--
--   credit    bytes of credit tags, which follow the attempt id
--   counted   how long an entry matters to a rule that can refuse
--
-- A reported failure's attempt id is replaced by its password tag, which is below 65,536, as no
-- attempt id is. So a report finds its attempt once at most.

local SUCCESS, FAILURE, ERROR, WITHDRAWAL = 1, 2, 3, 4

local function creditOf(shape)
  return sub(markOf(shape), TAG + 1, TAG + shape.credit)
end

-- Returns where the attempt's entry starts in each log that has it, and whether it still counts.
local function findAttempt(shapes)
  local starts, found, searched = {}, false, false
  for i, shape in ipairs(shapes) do
    local log = shape.credit and logOf(shape)
    if log then
      local start = seek(log, 0, sub(markOf(shape), 1, TAG + shape.credit), 0)
      starts[i] = start or nil
      searched = searched or shape.counted > 0
      found = found or start and now - read('>I6', textOf[log], start + 1) < shape.counted
    end
  end
  -- With no log of failures to look in, the report is taken at its word.
  return starts, found or not searched
end

local function isRepeatedPassword(shapes, starts, passwordTag)
  for i in pairs(starts) do
    local shape = shapes[i]
    if seekWithin(logOf(shape), shape.counted, 0, passwordTag .. creditOf(shape)) then
      return true
    end
  end
end

local function applyOutcome(shapes, starts, outcome, password)
  local passwordTag = pack('>I4', password)
  local stays = outcome == FAILURE and not (password > 0 and isRepeatedPassword(shapes, starts, passwordTag))
  for i, start in pairs(starts) do
    local shape = shapes[i]
    local log = logOf(shape)
    if stays then
      local text = textOf[log]
      replace(log, sub(text, 1, start + TIME) .. passwordTag .. sub(text, start + TIME + TAG + 1))
    else
      remove(log, TAG, creditOf(shape), outcome == SUCCESS and not shape.shared and 0 or start, start)
    end
  end
end

-- The answer is MISSING if the attempt earns nothing, and its number is the account's generation.
-- Its track field says whether the breaker switched.
local function report(outcome)
  return function(track, isProbe, checkedAt, password, turn)
    local shapes = plan.tracks[track].logs
    local starts, found = findAttempt(shapes)
    applyOutcome(shapes, starts, outcome, password)

    local breaker, switched = plan.breaker, nil
    if breaker and found and outcome ~= WITHDRAWAL then
      switched = informBreaker(breaker, outcome == ERROR or now - checkedAt - turn > breaker.slow, isProbe)
    end
    local generation, recoveredAt = findRevocation()
    local earns = found and checkedAt >= (recoveredAt or 0)
    return answer(earns and PASSED or MISSING, switched, 0, generation)
  end
end

-- Empties every log of counts that the operation has.
local function reset()
  for _, track in ipairs(plan.tracks) do
    for _, rule in ipairs(track.rules) do
      local log = logOf(rule.log)
      if log then
        replace(log, '')
      end
    end
  end
  return answer(PASSED)
end

-- Starts a new generation of tokens. The failures made with the old ones go, and so do those of
-- strangers whose first credit tag is this operation's.
local function recover()
  for track = STRANGER, #plan.tracks do
    for _, shape in ipairs(plan.tracks[track].logs) do
      local log = logOf(shape)
      if log and track == TRUSTED then
        replace(log, '')
      elseif log then
        remove(log, TAG, tagOf(shape, TAG), 0, #allEntries(log))
      end
    end
  end
  replace(logOf(plan.revocation), nowBytes .. markOf(plan.revocation))
  return answer(PASSED)
end
