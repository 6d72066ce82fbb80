# error: :4: rules[1].lockout: must be longer than zero
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5, window: 1m, lockout: -1m}
