# For rules that demand a lockout: five failures in 15 minutes lock a name for 30.
rules:
  - {name: lockout, by: user, limit: 5, window: 15m, lockout: 30m}
  - {by: user, limit: 50, window: 24h}
  # One address can then cause two lockouts a day, not a permanent one.
  - {by: user_ip, limit: 10, window: 24h}
  - {by: ip, limit: 100, window: 1h}
  - {by: subnet, limit: 600, window: 1m, count: attempts}
  - {by: global, limit: 8000, window: 1s, reserve: 800}

# Anyone can trigger a lockout, so the owner's own devices have one of their own.
trusted:
  lifetime: 30d
  rules:
    - {name: device-lockout, by: device, limit: 5, window: 15m, lockout: 30m}
    - {by: user, limit: 50, window: 24h}
    - {by: user, limit: 60, window: 1m, count: attempts}

realms:
  # One-time codes have a million values, so they get few tries, and no device is trusted with more.
  otp:
    rules:
      - {name: otp-lockout, by: user, limit: 3, window: 10m, lockout: 30m}
      - {by: user, limit: 10, window: 24h}
      - {by: ip, limit: 30, window: 1h}
