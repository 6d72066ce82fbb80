-- The token bucket and the leaky bucket. Both hold limit attempts and drain rate of them a window;
-- in the leaky one an attempt also waits until those before it have drained.
--
-- The level is in units of 1/window attempts. An attempt then adds window units and a millisecond
-- drains rate units, so every number is whole and no rate drifts.

local function bucket(rule, time, since, level)
  local window, rate = rule.window, rule.rate
  level = max(level - (time - since) * rate, 0)
  local room = rule.limit * window - level
  if room < window then
    return 0, ceil((window - room) / rate), level, 0
  end
  return floor(room / window), 0, level + window, 0, rule.queues and ceil(level * 1000 / rate)
end
