# error: :4: breaker.error_rate: must be above 0% and at most 100%
rules:
  - {by: user, limit: 5, window: 1m}
breaker: {error_rate: 150%}
