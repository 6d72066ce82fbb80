-- The fixed window: limit attempts in each window, aligned to the Unix epoch.

local function fixedWindow(rule, time, since, count)
  local elapsed = time % rule.window
  if since < time - elapsed then
    count = 0
  end
  return rule.limit - count, rule.window - elapsed, count + 1, 0
end
