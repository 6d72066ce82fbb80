-- Logs: the one thing that is stored. Everything is read before anything is written.
--
-- A log is one string of fixed-width entries, oldest first:
--
--   entry   time (6 bytes, Unix milliseconds, big-endian), then a mark
--   mark    failures    attempt id (4), credit tags, group tags (4 each)
--           attempts    group tags, often none
--           meters      a group tag, then two numbers (7 each)
--
-- A shape, from the plan, describes one kind of log:
--
--   width   bytes in an entry
--   keep    how long an entry is kept; ttl is the expiry, as text, of a log written just now
--   cap     how many entries are kept
--
-- A log is known by its position in KEYS. Short logs come with the call's one MGET. The others are
-- read a page at a time and appended to, so that a long log costs no more than a short one.

local sub, find, format, concat = string.sub, string.find, string.format, table.concat
local pack, read = struct.pack, struct.unpack
local floor, ceil, min, max = math.floor, math.ceil, math.min, math.max
local call = redis.call

local TIME = 6 -- bytes
local TAG = 4 -- bytes
local PAGE = 64 -- entries
local DECADE = 315360000000

local keys, fetched -- KEYS, and the MGET of the first of them
local now, nowBytes

-- What is known of each open log. Arrays by log are much cheaper than a table for each.
local shapeOf, sizeOf, newestOf
local textOf -- its entries, less the unread ones
local unreadOf -- how many of its oldest entries are in the store only
local pageOf, pageStartOf -- the unread entries last looked at, and how many come before them
local changed, isChanged

local function beginCall(callKeys, values, time)
  keys, fetched, now, nowBytes = callKeys, values, time, pack('>I6', time)
  shapeOf, sizeOf, newestOf, textOf, unreadOf = {}, {}, {}, {}, {}
  pageOf, pageStartOf, changed, isChanged = {}, {}, {}, {}
end

local function readRange(log, first, last)
  return call('GETRANGE', keys[log], format('%d', first), format('%d', last))
end

-- Returns a log's last page and its whole length in bytes.
local function readLastPage(log, width)
  local page = redis.pcall('GETRANGE', keys[log], format('%d', -PAGE * width), '-1')
  if type(page) ~= 'string' then
    return '', 0
  end
  return page, #page < PAGE * width and #page or call('STRLEN', keys[log])
end

-- A value that cannot be a log is read as an empty one, and is replaced by the next write.
local function open(log, shape)
  local text, size, newest = fetched[log], 0, 0
  if text ~= false then
    local width = shape.width
    local length = text and #text
    if not text then
      text, length = readLastPage(log, width)
    end
    if length > 0 and length % width == 0 then
      size, newest = length / width, read('>I6', text, #text - width + 1)
      if newest > now + DECADE then
        size, newest = 0, 0
      elseif length > #text then
        unreadOf[log], pageOf[log], pageStartOf[log], text = size, text, size - PAGE, ''
      end
    end
  end
  shapeOf[log], sizeOf[log], newestOf[log], textOf[log] = shape, size, newest, size > 0 and text or ''
end

-- The time of the nth newest entry.
local function nthNewest(log, n)
  local index, width, unread = sizeOf[log] - n, shapeOf[log].width, unreadOf[log] or 0
  if index >= unread then
    return (read('>I6', textOf[log], (index - unread) * width + 1))
  end
  local start = pageStartOf[log]
  if index < start or index >= start + PAGE then
    start = index - index % PAGE
    pageOf[log], pageStartOf[log] = readRange(log, start * width, (start + PAGE) * width - 1), start
  end
  return (read('>I6', pageOf[log], (index - start) * width + 1))
end

-- How many entries are younger than the window, clamped to low..high to spare the search.
local function countWithin(log, window, low, high)
  high = min(high, sizeOf[log])
  while low < high do
    local middle = ceil((low + high) / 2)
    if now - nthNewest(log, middle) < window then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

local function countAllWithin(log, window)
  return countWithin(log, window, 0, sizeOf[log])
end

-- Returns the newest count entries as one text.
local function newestEntries(log, count)
  local width, skipped, unread = shapeOf[log].width, sizeOf[log] - count, unreadOf[log] or 0
  if skipped >= unread then
    return sub(textOf[log], (skipped - unread) * width + 1)
  end
  return readRange(log, skipped * width, unread * width - 1) .. textOf[log]
end

local function allEntries(log)
  if unreadOf[log] then
    textOf[log], unreadOf[log] = newestEntries(log, sizeOf[log]), nil
  end
  return textOf[log]
end

-- Finds the first entry, from byte start on, whose mark has these bytes at this offset.
-- Returns how many bytes come before that entry.
local function seek(log, offset, bytes, start)
  local text, width = allEntries(log), shapeOf[log].width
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

local function touch(log)
  if not isChanged[log] then
    isChanged[log], changed[#changed + 1] = true, log
  end
end

-- After the clock has stepped back, an entry takes its elder's time, so the log stays in order.
local function append(log, mark)
  local time = nowBytes
  if newestOf[log] > now then
    time = pack('>I6', newestOf[log])
  else
    newestOf[log] = now
  end
  textOf[log], sizeOf[log] = textOf[log] .. time .. mark, sizeOf[log] + 1
  touch(log)
end

local function replace(log, text)
  if text ~= '' or sizeOf[log] > 0 then
    textOf[log], sizeOf[log], unreadOf[log] = text, #text / shapeOf[log].width, nil
    newestOf[log] = text == '' and 0 or nthNewest(log, 1)
    touch(log)
  end
end

-- Removes the entries that seek would find, from byte first to byte last.
local function remove(log, offset, bytes, first, last)
  local text, width = allEntries(log), shapeOf[log].width
  local pieces, copied = {}, 0
  local start = seek(log, offset, bytes, first)
  while start and start <= last do
    pieces[#pieces + 1], copied = sub(text, copied + 1, start), start + width
    start = start < last and seek(log, offset, bytes, copied)
  end
  if copied > 0 then
    replace(log, concat(pieces) .. sub(text, copied + 1))
  end
end

-- A long log is rewritten only once half of it is stale, and that is looked into once a page.
local function isWorthRewriting(log)
  local shape, size = shapeOf[log], sizeOf[log]
  local half = floor(size / 2)
  return floor(size / PAGE) > floor(unreadOf[log] / PAGE)
    and (half >= shape.cap or now - nthNewest(log, half) >= shape.keep)
end

-- Writes a log with its expiry. A key exists only while it has an entry that is still kept.
local function save(log, slack)
  local shape, size, newest, text = shapeOf[log], sizeOf[log], newestOf[log], textOf[log]
  local keep, ttl = shape.keep, shape.ttl
  if newest ~= now then
    if size == 0 or now - newest >= keep then
      return call('DEL', keys[log])
    end
    ttl = format('%d', newest + keep - now + slack)
  end
  if unreadOf[log] and not isWorthRewriting(log) then
    call('APPEND', keys[log], text)
    return call('PEXPIRE', keys[log], ttl)
  end
  if size > 1 and (unreadOf[log] or size > shape.cap or now - read('>I6', text) >= keep) then
    text = newestEntries(log, countWithin(log, keep, 1, shape.cap))
  end
  return call('SET', keys[log], text, 'PX', ttl)
end
