# error: :4: rules[1].burst: only a token_bucket or a leaky_bucket
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5, window: 1m, burst: 9}
