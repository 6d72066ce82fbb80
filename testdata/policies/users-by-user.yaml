# error: :4: rules[1].count: users can be counted by ip, subnet or device
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: user, count: users, limit: 5, window: 1h}
