-- Checks. Every rule of the track is read, and then the attempt goes into all of its logs or none.

-- Returns whether a rule refuses, the least that a personal rule has left, and notes: on every rule
-- if the operation asks for all, otherwise on those that are nearly full.
local function judge(rules, challengePassed, noteAll)
  local refused, remaining, notes = false, 0xffffffff, nil
  for number = 1, #rules do
    local rule = rules[number]
    local shape = rule.log
    local log = positions[shape.slot]
    if log > 0 and rule.judge then
      local size, personal = sizeOf[log] or open(log, shape), rule.personal
      local noteBelow = noteAll and 0xffffffff or rule.noteBelow or 2
      local enough = personal and remaining > noteBelow and remaining or noteBelow
      -- Most rules would have enough left even if every entry counted, and need no closer look.
      local left, wait = rule.limit - size, 0
      if size > 0 and (left < enough or rule.algorithm) then
        left, wait = rule.judge(rule, log, enough)
      end

      if personal and left < remaining then
        remaining = left
      end
      if left < noteBelow then
        notes = (notes or '') .. pack('>BI4I6', number, left, wait)
        if left == 0 and (rule.action == 'deny' or rule.action == 'challenge' and not challengePassed) then
          refused = true
        end
      end
    end
  end
  return refused, remaining, notes
end

function perform.check(track, challengePassed, _, generation)
  if track == TRUSTED then
    track = trackOfToken(generation)
  end
  if plan.blocks then
    local number, wait = findBlock()
    if number then
      return answer(BLOCKED, track, wait, number)
    end
  end
  local wait, probes
  if plan.breaker then
    wait, probes = consultBreaker(plan.breaker)
    if wait then
      return answer(SHED, track, wait)
    end
  end
  local own = plan.tracks[track]
  local refused, remaining, notes = judge(own.rules, challengePassed)
  if refused then
    return answer(REFUSED, track, 0, remaining, notes)
  end
  if plan.marksPassed and lacksRoom(track) then
    return answer(NO_ROOM, track)
  end

  local shapes = own.logs
  for i = 1, #shapes do
    local shape = shapes[i]
    local log = positions[shape.slot]
    if log > 0 and (sizeOf[log] or open(log, shape)) then
      append(log, shape.markFrom and sub(operations, operationStart + shape.markFrom, operationStart + shape.markTo) or '')
    end
  end
  local turn = own.meters and spendMeters(own) or 0
  if probes then
    append(probes, markOf(plan.breaker.probes))
  end
  return answer(probes and PROBE or PASSED, track, turn, remaining, notes)
end
