-- Inspections, which write nothing. The answer's number is that of a block in force, or 0.

function perform.inspect(track, challengePassed, _, generation)
  if track == TRUSTED then
    track = trackOfToken(generation)
  end
  local refused, _, notes = judge(plan.tracks[track].rules, challengePassed, true)
  local blockNumber, wait
  if plan.blocks then
    blockNumber, wait = findBlock()
  end
  wait = wait or plan.breaker and consultBreaker(plan.breaker)
  return answer(blockNumber and BLOCKED or wait and SHED or refused and REFUSED or PASSED, track, wait or 0, blockNumber or 0, notes)
end
