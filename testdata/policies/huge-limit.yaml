# error: :4: rules[1].limit: must be from 1 to 1000000000
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 2000000000, window: 1m}
