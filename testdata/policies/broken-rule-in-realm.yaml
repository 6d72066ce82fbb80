# error: :10: realms.otp.rules[0].count: must be one of
rules:
  - {by: user, limit: 5, window: 1m}
realms:
  otp:
    rules:
      - by: user
        limit: 3
        window: 1m
        count: tries
