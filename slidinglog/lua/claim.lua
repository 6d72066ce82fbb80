-- Claims: an instance's greeting, which shows that Redis has its secret and will take its writes.

function perform.claim()
  isChanged[2] = true -- KEYS[2] is the claim.
  return answer(PASSED)
end

-- So that a missing permission shows at the start, and not half way through a call's writes.
local function missingPermission(key)
  local commands = {
    { 'GETRANGE', key, 0, 0 }, { 'STRLEN', key }, { 'SET', key, '' }, { 'APPEND', key, '' }, { 'PEXPIRE', key, 1 }, { 'DEL', key },
  }
  for _, command in ipairs(commands) do
    if not redis.acl_check_cmd(unpack(command)) then
      return 'NOPERM this user may not run ' .. command[1] .. ' on ' .. key
    end
  end
end
