-- The sliding log. An entry counts while it is younger than the rule's window.
--
-- A rule's judge returns how many more attempts it would pass and, if none, the wait in
-- milliseconds. It need not count past enough.

local function slidingLog(rule, log, enough)
  local limit, window = rule.limit, rule.window
  if sizeOf[log] >= limit then
    local oldest = nthNewest(log, limit)
    local free = oldest + window
    if rule.lockout then
      local newest = nthNewest(log, 1)
      if newest - oldest < window then
        free = math.max(free, newest + rule.lockout)
      end
    end
    if free > now then
      return 0, free - now
    end
  end
  return limit - countWithin(log, window, enough < limit and limit - enough or 0, limit - 1), 0
end
