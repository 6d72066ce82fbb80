# error: :4: rules[1].count: token_bucket keeps no record
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5, window: 1m, algorithm: token_bucket, count: failures}
