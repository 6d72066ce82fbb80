# error: :6: realms.otp.realms: a realm cannot have realms
rules:
  - {by: user, limit: 5, window: 1m}
realms:
  otp:
    realms: {}
