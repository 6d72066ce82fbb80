# error: :4: allow[0]: 10.0.0.1/8 could mean
rules:
  - {by: user, limit: 5, window: 1m}
allow: [10.0.0.1/8]
