# error: :4: rules[1].window: must be whole milliseconds from 1ms to 400d
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5, window: 401d}
