# error: :4: rules[1].reserve: only a global or tenant rule
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5, window: 1m, reserve: 1}
