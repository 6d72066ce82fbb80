# error: :6: block[1]: "192.0.2.0/33" is not an address
rules:
  - {by: user, limit: 5, window: 1m}
block:
  - 192.0.2.0/24
  - 192.0.2.0/33
