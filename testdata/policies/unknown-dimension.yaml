# error: :4: rules[1].by: must be one of user, ip,
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: email, limit: 5, window: 1m}
