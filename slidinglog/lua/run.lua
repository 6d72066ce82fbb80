-- One call: a batch of operations, each decided alone and in order, then written together.
--
--   KEYS      the receipt, the claim, the short logs, then the logs that are read on demand
--   ARGV[1]   call number (6), time or 0 for Redis's own (6), keys to MGET (2), room (1), operations
--   reply     whether the writes were made (1), time (6), an answer for each operation
--
-- The receipt is the number and reply of the last call of its lane that wrote. A client that lost
-- the reply sends the call again, gets the receipt, and counts nothing twice.
--
-- The claim is a log of one entry, marked with a digest of the secret that the counts were made with.

local RECEIPT, CLAIM = 1, 2
local HEADER = 15 -- bytes
local CLAIM_RENEWAL = 3600000

local function storeTime()
  local time = call('TIME')
  return time[1] * 1000 + floor(time[2] / 1000)
end

local function renewClaim()
  if plan.claim then
    replace(CLAIM, nowBytes .. plan.claim.mark)
  end
  return answer(PASSED)
end

local function isClaimedByAnother()
  open(CLAIM, plan.claim)
  return sizeOf[CLAIM] > 0 and sub(textOf[CLAIM], TIME + 1) ~= plan.claim.mark
end

local PERFORM = {
  report(SUCCESS), report(FAILURE), report(ERROR), report(WITHDRAWAL),
  check, inspect, recover, reset, block, renewClaim,
}

local function performAll()
  local answers, length, layout = {}, plan.operationLength, plan.positionsLayout
  for start = HEADER, #operations - 1, length do
    local kind, track, flag, time, number, turn, at = read('>BBBI6I4I2', operations, start + 1)
    operationStart, positions = start, { read(layout, operations, at) }
    answers[#answers + 1] = PERFORM[kind](track, flag == 1, time, number, turn)
  end
  return concat(answers)
end

local function run(callPlan, callKeys, argument)
  local callNumber, time, fetchCount
  callNumber, time, fetchCount, room = read('>I6I6I2B', argument)
  plan, operations = callPlan, argument
  beginCall(callKeys, call('MGET', unpack(callKeys, 1, fetchCount)), time > 0 and time or storeTime())

  local receipt = fetched[RECEIPT]
  local lastNumber = receipt and #receipt > 6 and read('>I6', receipt) or 0
  if lastNumber == callNumber then
    return sub(receipt, 7)
  elseif lastNumber > callNumber and lastNumber - callNumber < UNLIMITED then
    return { err = 'STALE the caller gave up on this call' }
  elseif plan.claim and isClaimedByAnother() then
    return { err = 'SECRET these counts were made with another secret' }
  end

  local answers = performAll()
  local reply = '\1' .. nowBytes .. answers
  if #changed == 0 then
    return reply
  end
  if plan.claim then
    -- A full Redis refuses only a script's first write, so that one must be a write that grows it.
    local failure = redis.pcall('SET', keys[RECEIPT], sub(argument, 1, 6) .. reply, 'PX', plan.receiptTTL).err
    if failure then
      return find(failure, 'OOM', 1, true) and '\0' .. nowBytes .. answers or { err = failure }
    end
    if now - newestOf[CLAIM] > CLAIM_RENEWAL then
      renewClaim()
    end
  end
  for i = 1, #changed do
    save(changed[i], plan.slack)
  end
  return reply
end
