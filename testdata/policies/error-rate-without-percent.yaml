# error: :4: breaker.error_rate: must be a percentage
rules:
  - {by: user, limit: 5, window: 1m}
breaker: {error_rate: 50}
