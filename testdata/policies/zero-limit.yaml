# error: :4: rules[1].limit: must be a whole number of at least 1
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 0, window: 1m}
