# error: :4: rules[1].limt: unknown key
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limt: 5, window: 1m}
