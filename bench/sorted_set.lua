-- The usual stacked limiter: one sorted set for each limit, all or nothing, on Redis's clock.
--
--   KEYS    a sorted set for each limit
--   ARGV    a UUID, then the limit and window (milliseconds) of each key
--   reply   {0, the least that remains} or {the number of the full key, the wait}

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local remaining = math.huge

for i, key in ipairs(KEYS) do
  local limit, window = tonumber(ARGV[2 * i]), tonumber(ARGV[2 * i + 1])
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - window)
  local count = redis.call('ZCARD', key)
  if count >= limit then
    return { i, redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')[2] + window - now }
  end
  remaining = math.min(remaining, limit - count - 1)
end

for i, key in ipairs(KEYS) do
  redis.call('ZADD', key, now, ARGV[1])
  redis.call('PEXPIRE', key, ARGV[2 * i + 1])
end
return { 0, remaining }
