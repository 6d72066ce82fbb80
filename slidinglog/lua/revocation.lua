-- An account's revocation is a log of one entry: the time of its last recovery, marked with the
-- generation that its tokens must have.

-- Returns the generation and when it began, or nil if the account has never been recovered.
local function findRevocation()
  local log = liveLogOf(plan.revocation)
  if log then
    return read('>I4', allEntries(log), TIME + 1), newestOf[log]
  end
end

-- A token of a revoked generation makes a stranger.
local function trackOfToken(generation)
  return (findRevocation() or generation) == generation and TRUSTED or STRANGER
end
