# error: :4: rules[1].window: "1M" is not a duration
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5, window: 1M}
