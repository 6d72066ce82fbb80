# error: :4: trustd: unknown key
rules:
  - {by: user, limit: 5, window: 1m}
trustd: {}
