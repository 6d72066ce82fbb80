-- Reports, which give back what an outcome earns.
--
-- The shape of a log of failures also has:
--
--   credit    bytes of credit tags, which follow the attempt id
--   counted   how long an entry matters to a rule that can refuse
--
-- A reported failure's attempt id is replaced by its password tag, which is below 65,536, as no
-- attempt id is. So a report finds its attempt once at most.

-- Returns where the attempt's entry starts in each log, or false, and whether it still counts.
local function findAttempt(shapes)
  local starts, found, searched = {}, false, false
  for i = 1, #shapes do
    local shape = shapes[i]
    local log = shape.credit and logOf(shape)
    local start = log and seek(log, 0, markOf(shape, 0, TAG + shape.credit), 0) or false
    starts[i] = start
    searched = searched or log and shape.counted > 0
    found = found or start and now - read('>I6', textOf[log], start + 1) < shape.counted
  end
  -- With no log of failures to look in, the report is taken at its word.
  return starts, found or not searched
end

local function isRepeatedPassword(shapes, starts, passwordTag)
  for i, shape in ipairs(shapes) do
    if starts[i] and seekWithin(logOf(shape), shape.counted, 0, passwordTag .. markOf(shape, TAG, shape.credit)) then
      return true
    end
  end
end

local function applyOutcome(shapes, starts, outcome, password)
  local passwordTag = outcome == 'failure' and pack('>I4', password)
  local stays = passwordTag and not (password > 0 and isRepeatedPassword(shapes, starts, passwordTag))
  for i = 1, #shapes do
    local shape, start = shapes[i], starts[i]
    local log = positions[shape.slot]
    if start and stays then
      local text = textOf[log]
      replace(log, sub(text, 1, start + TIME) .. passwordTag .. sub(text, start + TIME + TAG + 1))
    elseif start then
      remove(log, TAG, markOf(shape, TAG, shape.credit), outcome == 'success' and not shape.shared and 0 or start, start)
    end
  end
end

-- The answer is MISSING if the attempt earns nothing, and its number is the account's generation.
-- Its track field says whether the breaker switched.
for _, outcome in ipairs({ 'success', 'failure', 'error', 'withdrawal' }) do
  perform[outcome] = function(track, isProbe, checkedAt, password, turn)
    local shapes = plan.tracks[track].logs
    local starts, found = findAttempt(shapes)
    applyOutcome(shapes, starts, outcome, password)

    local breaker, switched = plan.breaker, nil
    if breaker and found and outcome ~= 'withdrawal' then
      switched = informBreaker(breaker, outcome == 'error' or now - checkedAt - turn > breaker.slow, isProbe)
    end
    local generation, recoveredAt = findRevocation()
    local earns = found and checkedAt >= (recoveredAt or 0)
    return answer(earns and PASSED or MISSING, switched, 0, generation)
  end
end
