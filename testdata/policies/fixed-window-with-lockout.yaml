# error: :4: rules[1].lockout: fixed_window keeps no record
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5, window: 1m, algorithm: fixed_window, lockout: 1h}
