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
--
-- gopher-lua can miscompile an assignment to several targets that also reads one of them: write none.

local sub, format, pack, read, call = string.sub, string.format, struct.pack, struct.unpack, redis.call

local PAGE = 32 -- entries

local keys, now, nowBytes

-- What is known of each log. Arrays by log are much cheaper than a table for each.
local textOf -- its entries, less the unread ones; before it is opened, what MGET found
local shapeOf, sizeOf, newestOf -- set when it is opened
local tailOf -- for a long log: how many old entries are unread, and the page of them last looked at
local isChanged

local function readRange(log, first, last)
  return redis.pcall('GETRANGE', keys[log], format('%d', first), format('%d', last))
end

-- Returns the log's size. A value that cannot be a log is read as an empty one, and is replaced by
-- the next write.
local function open(log, shape)
  local text, width, length = textOf[log], shape.width, 0
  if text then
    length = #text
  elseif text == nil then
    text = readRange(log, -PAGE * width, -1)
    length = #text == PAGE * width and call('STRLEN', keys[log]) or #text
  end

  shapeOf[log] = shape
  local newest = length > 0 and length % width == 0 and read('>I6', text, #text - width + 1)
  if not newest or newest > now + 3e11 then -- No clock steps back ten years.
    textOf[log], sizeOf[log], newestOf[log] = '', 0, 0
    return 0
  end
  local size = length / width
  if length > #text then
    textOf[log], tailOf[log] = '', { unread = size, page = text, pageStart = size - PAGE }
  else
    textOf[log] = text
  end
  sizeOf[log], newestOf[log] = size, newest
  return size
end

-- The time of the nth newest entry.
local function nthNewest(log, n)
  local index, width, tail = sizeOf[log] - n, shapeOf[log].width, tailOf[log]
  if not tail or index >= tail.unread then
    return (read('>I6', textOf[log], #textOf[log] - n * width + 1))
  end
  if index < tail.pageStart or index >= tail.pageStart + PAGE then
    tail.pageStart = index - index % PAGE
    tail.page = readRange(log, tail.pageStart * width, (tail.pageStart + PAGE) * width - 1)
  end
  return (read('>I6', tail.page, (index - tail.pageStart) * width + 1))
end

-- How many entries are younger than the window, clamped to low..high to spare the search.
local function countWithin(log, window, low, high)
  if high > sizeOf[log] then
    high = sizeOf[log]
  end
  local probe = high -- Often all of them are.
  while low < high do
    if now - nthNewest(log, probe) < window then
      low = probe
    else
      high = probe - 1
    end
    probe = (low + high + (low + high) % 2) / 2
  end
  return low
end

-- Returns the newest count entries as one text.
local function newestEntries(log, count)
  local text, width, tail = textOf[log], shapeOf[log].width, tailOf[log]
  if count * width <= #text then
    return sub(text, #text - count * width + 1)
  end
  return readRange(log, (sizeOf[log] - count) * width, tail.unread * width - 1) .. text
end

-- After the clock has stepped back, an entry takes its elder's time, so the log stays in order.
local function append(log, mark)
  if newestOf[log] > now then
    textOf[log] = textOf[log] .. pack('>I6', newestOf[log]) .. mark
  else
    textOf[log], newestOf[log] = textOf[log] .. nowBytes .. mark, now
  end
  sizeOf[log] = sizeOf[log] + 1
  isChanged[log] = true
end

-- Writes a log with its expiry. A key exists only while it has an entry that is still kept.
local function save(log)
  local shape, size, newest, text, tail = shapeOf[log], sizeOf[log], newestOf[log], textOf[log], tailOf[log]
  local keep, ttl = shape.keep, shape.ttl
  if newest ~= now then
    if size == 0 or now - newest >= keep then
      return call('DEL', keys[log])
    end
    ttl = format('%d', ttl + newest - now)
  end

  if tail then
    -- A long log is rewritten only once half of it is stale, and that is looked into once a page.
    local half = (size - size % 2) / 2
    if size - size % PAGE <= tail.unread or half < shape.cap and now - nthNewest(log, half) < keep then
      call('APPEND', keys[log], text)
      return call('PEXPIRE', keys[log], ttl)
    end
  end
  if size > 1 and (tail or size > shape.cap or now - read('>I6', text) >= keep) then
    text = newestEntries(log, countWithin(log, keep, 1, shape.cap))
  end
  return call('SET', keys[log], text, 'PX', ttl)
end
