# error: :4: rules[1].limit: is given twice
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5, Limit: 6, window: 1m}
