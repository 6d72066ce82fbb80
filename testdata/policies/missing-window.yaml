# error: :4: rules[1]: needs window
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5}
