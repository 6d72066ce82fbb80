# error: :4: rules[1].limit: must be a whole number
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 2.5, window: 1m}
