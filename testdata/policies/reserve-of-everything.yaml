# error: :4: rules[1].reserve: a reserve of 5 leaves nothing
rules:
  - {by: user, limit: 5, window: 1m}
  - {by: global, limit: 5, window: 1s, reserve: 5}
