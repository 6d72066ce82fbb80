-- Checks. Every rule of the track is read, and then the attempt goes into all of its logs or none.

local room -- how many of the embedded store's memory marks have been passed; 0 on Redis

-- Returns whether a rule refuses, the least that a personal rule has left, and notes: on every rule
-- if the operation asks for all, otherwise on those that refuse or are about to.
local function judge(rules, challengePassed, noteAll)
  local refused, remaining, notes = false, UNLIMITED, ''
  for number = 1, #rules do
    local rule = rules[number]
    local log = rule.judge and logOf(rule.log)
    if log then
      local personal = rule.personal
      local enough = noteAll and UNLIMITED or personal and remaining > 2 and remaining or 2
      local left, wait = rule.judge(rule, log, enough)
      if personal and left < remaining then
        remaining = left
      end
      if left < 2 or noteAll then
        notes = notes .. pack('>BI4I6', number, left, wait)
        if left == 0 and (rule.action == 'deny' or rule.action == 'challenge' and not challengePassed) then
          refused = true
        end
      end
    end
  end
  return refused, remaining, notes
end

-- Past the first mark strangers may add no key, past the second nothing, and past the third nobody may.
local function lacksRoom(track)
  if track == TRUSTED or room > 1 then
    return room > track
  end
  for _, rule in ipairs(plan.tracks[track].rules) do
    local log = not rule.log.shared and logOf(rule.log)
    if log and sizeOf[log] == 0 then
      return true
    end
  end
end

-- Returns the microseconds that the attempt must wait its turn.
local function count(track)
  local shapes, meters, delay = track.logs, track.meters, 0
  for i = 1, #shapes do
    local shape = shapes[i]
    local log = logOf(shape)
    if log then
      append(log, markOf(shape))
    end
  end
  for i = 1, #meters do
    local rule = track.rules[meters[i]]
    local log = logOf(rule.log)
    if log then
      delay = max(delay, spendMeter(rule, log))
    end
  end
  return delay
end

-- A token of a revoked generation makes a stranger.
local function trackOf(claimed, generation)
  if claimed == TRUSTED and (findRevocation() or generation) ~= generation then
    return STRANGER
  end
  return claimed
end

local function check(track, challengePassed, _, generation)
  track = trackOf(track, generation)
  local blockNumber, wait = findBlock()
  if blockNumber then
    return answer(BLOCKED, track, wait, blockNumber)
  end
  local probes
  if plan.breaker then
    wait, probes = consultBreaker(plan.breaker)
    if wait then
      return answer(SHED, track, wait)
    end
  end
  local refused, remaining, notes = judge(plan.tracks[track].rules, challengePassed)
  if refused then
    return answer(REFUSED, track, 0, remaining, notes)
  end
  if room > 0 and lacksRoom(track) then
    return answer(NO_ROOM, track)
  end

  if probes then
    append(probes, markOf(plan.breaker.probes))
  end
  return answer(probes and PROBE or PASSED, track, count(plan.tracks[track]), remaining, notes)
end

-- Writes nothing. The answer's number is that of a block in force, or 0.
local function inspect(track, challengePassed, _, generation)
  track = trackOf(track, generation)
  local refused, _, notes = judge(plan.tracks[track].rules, challengePassed, true)
  local blockNumber, wait = findBlock()
  return answer(blockNumber and BLOCKED or refused and REFUSED or PASSED, track, wait, blockNumber, notes)
end
