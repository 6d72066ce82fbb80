-- The sliding log. An entry counts while it is younger than the rule's window.
--
-- A rule's judge returns how many more attempts it would pass and, if none, the wait in
-- milliseconds. It need not count past enough.

local VIEW = 1 -- KEYS[1] is no log, which leaves its place free for a view of one.

local function view(times)
  local text = concat(times)
  shapeOf[VIEW], textOf[VIEW], sizeOf[VIEW] = { width = TIME }, text, #text / TIME
  return VIEW
end

-- The entries that share this operation's tag.
local function ownEntries(log, offset)
  local shape, times = shapeOf[log], {}
  local tag = tagOf(shape, offset)
  local start = seek(log, offset, tag, 0)
  while start do
    times[#times + 1] = sub(textOf[log], start + 1, start + TIME)
    start = seek(log, offset, tag, start + shape.width)
  end
  return view(times)
end

-- The newest entry of each tag, for the newest count tags.
local function distinctEntries(log, offset, count)
  local text, width = allEntries(log), shapeOf[log].width
  local seen, newestFirst, times = {}, {}, {}
  for start = #text - width, 0, -width do
    local tag = sub(text, start + TIME + offset + 1, start + TIME + offset + TAG)
    if not seen[tag] then
      seen[tag], newestFirst[#newestFirst + 1] = true, sub(text, start + 1, start + TIME)
      if #newestFirst == count then
        break
      end
    end
  end
  for i = #newestFirst, 1, -1 do
    times[#times + 1] = newestFirst[i]
  end
  return view(times)
end

local function slidingLog(rule, log, enough)
  local limit, window = rule.limit, rule.window
  if sizeOf[log] == 0 or sizeOf[log] + enough <= limit then
    return enough < limit and enough or limit, 0
  end
  if rule.per then
    log = ownEntries(log, rule.per)
  elseif rule.distinct then
    if seekWithin(log, window, rule.distinct, tagOf(rule.log, rule.distinct)) then
      return enough, 0
    end
    log = distinctEntries(log, rule.distinct, limit)
  end

  if sizeOf[log] >= limit then
    local oldest = nthNewest(log, limit)
    local free = oldest + window
    if rule.lockout then
      local newest = nthNewest(log, 1)
      if newest - oldest < window then
        free = max(free, newest + rule.lockout)
      end
    end
    if free > now then
      return 0, free - now
    end
  end
  return limit - countWithin(log, window, max(limit - enough, 0), limit - 1), 0
end
