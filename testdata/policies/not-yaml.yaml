# error: not valid YAML
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: ip, limit: 5
trusted:
