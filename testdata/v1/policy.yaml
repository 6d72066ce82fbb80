# Uses every key, and makes a login touch every kind of stored value.
ipv6_prefix: 56
allow: [192.0.2.0/24]
block: [2001:db8:bad::/48]
breaker: {error_rate: 50%, slow: 1s, window: 10s, min_attempts: 20, open_for: 5s}
rules:
  - {by: user, limit: 5, window: 1m, lockout: 1h}
  - {by: user, limit: 9, window: 1h, count: attempts}
  - {by: user_ip, limit: 7, window: 1h}
  - {by: ip, limit: 3, window: 1h, count: users, action: challenge}
  - {by: device, limit: 10000, window: 1h, action: shadow}
  - {name: pair-bucket, by: user_ip, limit: 9, window: 1m, algorithm: token_bucket, burst: 12}
  - {by: subnet, limit: 50, window: 1m, algorithm: sliding_window}
  - {by: subnet, limit: 60, window: 1h, algorithm: fixed_window}
  - {by: tenant, limit: 50, window: 1s, algorithm: leaky_bucket}
  - {by: global, limit: 8000, window: 1s, reserve: 800}
trusted:
  lifetime: 30d
  rules:
    - {by: device, limit: 5, window: 1m}
    - {by: user, limit: 60, window: 1m, count: attempts}
    - {by: ip, limit: 20, window: 1h}
realms:
  otp:
    rules: [{by: user, limit: 3, window: 10m}]
