-- The breaker sheds attempts while the backend's reports are bad. Its state is six logs:
--
--   good, bad   the reports of the last window
--   spoke       for one address: it has had its one bad report
--   opened      when the breaker opened; empty while it is closed
--   probes      the attempts let through since then and not yet reported, tagged by address
--   passed      the good reports of probes
--
-- A probe holds its place for openFor at most, and an address holds one place at most, so neither
-- lost reports nor one client can keep the breaker from closing.

local PROBES = 3
local PROBE_RETRY = 1000

local function countAllWithin(log, window)
  return countWithin(log, window, 0, sizeOf[log])
end

-- Returns the wait of an attempt that is shed; or nil, and the log of probes if it would be one.
local function consultBreaker(breaker)
  local opened = liveLogOf(breaker.opened)
  if not opened then
    return nil
  end
  local wait = newestOf[opened] + breaker.openFor - now
  if wait > 0 then
    return wait
  end
  local probes = logOf(breaker.probes)
  if countAllWithin(probes, breaker.openFor) >= PROBES
    or seekWithin(probes, breaker.openFor, 0, markOf(breaker.probes)) then
    return math.min(PROBE_RETRY, breaker.openFor)
  end
  return nil, probes
end

local function switchBreaker(breaker, verdict)
  for _, shape in ipairs({ breaker.good, breaker.bad, breaker.probes, breaker.passed, breaker.opened }) do
    replace(logOf(shape), '')
  end
  if verdict == OPENED then
    append(logOf(breaker.opened), '')
  end
  return verdict
end

local function isPastRate(breaker)
  local bad = countAllWithin(logOf(breaker.bad), breaker.window)
  local total = bad + countAllWithin(logOf(breaker.good), breaker.window)
  return bad > 1 and total >= breaker.minAttempts and bad * 1000000 >= total * breaker.badPerMillion
end

-- Takes one report. Returns OPENED or CLOSED if it switched the breaker.
local function informBreaker(breaker, isBad, isProbe)
  local isOpen = liveLogOf(breaker.opened)
  local probes, tag = logOf(breaker.probes), markOf(breaker.probes)
  if isOpen and not (isProbe and seekWithin(probes, breaker.openFor, 0, tag)) then
    return nil
  end

  if not isBad then
    local log = logOf(isOpen and breaker.passed or breaker.good)
    append(log, '')
    remove(probes, 0, tag, 0, #textOf[probes])
    return isOpen and sizeOf[log] >= PROBES and switchBreaker(breaker, CLOSED)
  end
  if liveLogOf(breaker.spoke) then
    return nil
  end
  append(logOf(breaker.spoke), '')
  append(logOf(breaker.bad), '')
  return (isOpen or isPastRate(breaker)) and switchBreaker(breaker, OPENED)
end
