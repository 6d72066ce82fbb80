# error: :4: realms: the name "a}{b" must be
rules:
  - {by: user, limit: 5, window: 1m}
realms:
  "a}{b": {rules: [{by: ip, limit: 1, window: 1s}]}
