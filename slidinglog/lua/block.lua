-- Blocks and revocations: logs of one entry, which an operator or a recovery writes.
--
--   block        its time is the block's last millisecond
--   anyBlock     the same for the realm's last block to end; while it is empty no block is read
--   revocation   its mark is the generation that the account's tokens must have

-- Returns the number of the first block in force on this operation, and its wait.
local function findBlock()
  if liveLogOf(plan.anyBlock) then
    for number, shape in ipairs(plan.blocks) do
      local log = liveLogOf(shape)
      if log then
        return number, newestOf[log] + 1 - now
      end
    end
  end
end

-- A duration of zero lifts the block.
local function block(_, _, duration)
  local last = now + duration - 1
  local entry = duration > 0 and pack('>I6', last) or ''
  for _, shape in ipairs(plan.blocks) do
    local log = logOf(shape)
    if log then
      replace(log, entry)
    end
  end
  local anyBlock = logOf(plan.anyBlock)
  if duration > 0 and last > newestOf[anyBlock] then
    replace(anyBlock, entry)
  end
  return answer(PASSED)
end

-- Returns the account's generation and when it began, or nil if it has never been recovered.
local function findRevocation()
  local log = liveLogOf(plan.revocation)
  if log then
    return read('>I4', allEntries(log), TIME + 1), newestOf[log]
  end
end
