-- Meters: rules that keep two numbers in place of an entry for each attempt. A meter's log holds
-- one entry, or one for each group, which every attempt replaces.
--
-- An algorithm is a pure function of (rule, time, since, first, second): the time now, and the time
-- and numbers of the entry. It returns what is left, the wait if that is nothing, the numbers after
-- one more attempt, and the microseconds that this attempt must wait its turn.

local floor, ceil, min, max = math.floor, math.ceil, math.min, math.max

-- Returns how far the entry is ahead of a clock that has stepped back, then the algorithm's results.
local function readMeter(rule, log)
  local time, since, first, second = max(now, newestOf[log]), 0, 0, 0
  local start = seek(log, 0, markOf(rule.log), 0)
  if start then
    since, first, second = read('>I6xxxxI7I7', textOf[log], start + 1)
  end
  return time - now, rule.algorithm(rule, time, min(since, time), first, second)
end

local function meter(rule, log)
  local ahead, left, wait = readMeter(rule, log)
  if left > 0 then
    return left, 0
  end
  return 0, ahead + wait
end

-- Counts an attempt in a track's meters, and returns the microseconds that it must wait its turn.
local function spendMeters(track)
  local longestTurn = 0
  for _, number in ipairs(track.meters) do
    local rule = track.rules[number]
    local log = logOf(rule.log)
    if log then
      local ahead, _, _, first, second, turn = readMeter(rule, log)
      local tag = markOf(rule.log)
      remove(log, 0, tag, 0, #textOf[log])
      newestOf[log] = now + ahead -- The entry that is replaced may have been the newest.
      append(log, tag .. pack('>I7I7', first, second))
      longestTurn = max(longestTurn, turn or 0)
    end
  end
  return longestTurn
end
