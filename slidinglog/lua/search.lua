-- Finding and removing entries by their marks, for all that goes beyond counting and appending.

local TIME, TAG = 6, 4 -- bytes

-- The operation's log of this shape, or nil if it has none.
local function logOf(shape)
  local log = positions[shape.slot]
  if log > 0 then
    return (sizeOf[log] or open(log, shape)) and log
  end
end

-- The same, if it has an entry that is still kept.
local function liveLogOf(shape)
  local log = logOf(shape)
  return log and sizeOf[log] > 0 and now - newestOf[log] < shape.keep and log
end

-- The operation's mark for this shape, or width bytes of it after an offset.
local function markOf(shape, offset, width)
  local first = operationStart + shape.markFrom + (offset or 0)
  return sub(operations, first, width and first + width - 1 or operationStart + shape.markTo)
end

local function allEntries(log)
  if tailOf[log] then
    textOf[log] = newestEntries(log, sizeOf[log])
    tailOf[log] = nil
  end
  return textOf[log]
end

-- Finds the first entry, from byte start on, whose mark has these bytes at this offset.
-- Returns how many bytes come before that entry.
local function seek(log, offset, bytes, start)
  local text, width, find = allEntries(log), shapeOf[log].width, string.find
  local lead = TIME + offset + 1
  local at = start < #text and find(text, bytes, start + lead, true)
  while at and (at - lead) % width ~= 0 do
    at = find(text, bytes, at + 1, true)
  end
  return at and at - lead
end

-- Like seek, among the entries younger than the window.
local function seekWithin(log, window, offset, bytes)
  local start = seek(log, offset, bytes, 0)
  while start and now - read('>I6', textOf[log], start + 1) >= window do
    start = seek(log, offset, bytes, start + shapeOf[log].width)
  end
  return start
end

local function replace(log, text)
  if text ~= '' or sizeOf[log] > 0 then
    textOf[log], sizeOf[log], tailOf[log], isChanged[log] = text, #text / shapeOf[log].width, nil, true
    newestOf[log] = text == '' and 0 or nthNewest(log, 1)
  end
end

-- Removes the entries that seek would find, from byte first to byte last.
local function remove(log, offset, bytes, first, last)
  local text, width = allEntries(log), shapeOf[log].width
  local kept, copied = '', 0
  local start = seek(log, offset, bytes, first)
  while start and start <= last do
    if start > copied then
      kept = kept .. sub(text, copied + 1, start)
    end
    copied = start + width
    start = start < last and seek(log, offset, bytes, copied)
  end
  if copied > 0 then
    replace(log, kept .. sub(text, copied + 1))
  end
end
