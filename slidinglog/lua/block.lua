-- Blocks. Each is a log of one entry, whose time is the block's last millisecond. The realm's
-- anyBlock log holds the same for the block that ends last.

-- Returns the number of the first block in force on this operation, and its wait.
local function findBlock()
  for number, shape in ipairs(plan.blocks) do
    local log = liveLogOf(shape)
    if log then
      return number, newestOf[log] + 1 - now
    end
  end
end

-- A duration of zero lifts the block.
function perform.block(_, _, duration)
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
