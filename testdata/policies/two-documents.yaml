# error: :4: a second document
rules:
  - {by: user, limit: 5, window: 1m}
---
rules:
  - {by: user, limit: 5, window: 1m}
