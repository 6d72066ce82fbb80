# error: :4: trusted.rules: needs at least one rule
rules:
  - {by: user, limit: 5, window: 1m}
trusted:
  lifetime: 30d
