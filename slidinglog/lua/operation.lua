-- The operation in hand, and its answer. Numbers are big-endian.
--
--   operation   kind (1), track (1), flag (1), time (6), number (4), turn (2),
--               for each shape, the position of its log in KEYS, or 0 (2),
--               for each shape, the mark of this operation's entry
--   answer      verdict (1), track (1), wait (6), number (4), bytes of notes (2), notes
--   note        rule (1), left (4), wait (6)
--
-- A shape's slot is its place in the first list, and markFrom..markTo its bytes in an operation.

local PASSED, REFUSED, BLOCKED, SHED, PROBE, NO_ROOM, MISSING, OPENED, CLOSED = 0, 1, 2, 3, 4, 5, 6, 7, 8
local STRANGER, TRUSTED = 1, 2
local UNLIMITED = 4294967295

local plan
local operations, operationStart -- the call's text, and how many bytes come before this operation
local positions

-- This operation's log of the given shape, or nil if it has none.
local function logOf(shape)
  local log = positions[shape.slot]
  if log == 0 then
    return nil
  end
  if not shapeOf[log] then
    open(log, shape)
  end
  return log
end

local function markOf(shape)
  return sub(operations, operationStart + shape.markFrom, operationStart + shape.markTo)
end

local function tagOf(shape, offset)
  return sub(markOf(shape), offset + 1, offset + TAG)
end

-- The operation's log of this shape, if it has an entry that is still kept.
local function liveLogOf(shape)
  local log = logOf(shape)
  return log and sizeOf[log] > 0 and now - newestOf[log] < shape.keep and log
end

local function answer(verdict, track, wait, number, notes)
  notes = notes or ''
  return pack('>BBI6I4I2', verdict, track or 0, wait or 0, number or 0, #notes) .. notes
end
