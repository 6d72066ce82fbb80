-- The embedded store's memory bound. Past its first mark strangers may add no key, past the second
-- nothing, and past the third nobody may.

local function lacksRoom(track)
  if track == TRUSTED or plan.marksPassed > 1 then
    return plan.marksPassed > track
  end
  for _, rule in ipairs(plan.tracks[track].rules) do
    local log = not rule.log.shared and logOf(rule.log)
    if log and sizeOf[log] == 0 then
      return true
    end
  end
end
