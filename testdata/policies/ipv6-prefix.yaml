# error: :4: ipv6_prefix: must be from 32 to 128
rules:
  - {by: user, limit: 5, window: 1m}
ipv6_prefix: 129
