# error: :4: rules[1].name: another rule is already called "user-1m"
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: user, limit: 3, window: 1m, action: shadow}
