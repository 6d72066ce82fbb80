# error: :4: rules[1].burst: the last of 51 would wait 5.1s
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: global, limit: 10, window: 1s, algorithm: leaky_bucket, burst: 51}
