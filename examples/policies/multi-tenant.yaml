# For a service with many organizations. Send "tenant" with every attempt: "admin" is then a different
# user in each, and an attack on one organization leaves the others their share.
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: user, limit: 20, window: 1h}
  - {by: user, limit: 50, window: 24h}
  - {by: user_ip, limit: 10, window: 1h}
  - {by: user_ip, limit: 20, window: 24h}
  - {by: ip, limit: 100, window: 1h}
  - {by: subnet, limit: 600, window: 1m, count: attempts}
  - {by: tenant, limit: 1200, window: 1m, reserve: 200}
  - {by: global, limit: 8000, window: 1s, reserve: 800}
  # Shows which organizations are under attack, and refuses nobody.
  - {name: tenant-under-attack, by: tenant, count: failures, limit: 200, window: 10m, action: shadow}

trusted:
  lifetime: 90d
  rules:
    - {by: device, limit: 5, window: 1m}
    - {by: device, limit: 20, window: 24h}
    - {by: user, limit: 50, window: 24h}
    - {by: user, limit: 60, window: 1m, count: attempts}
