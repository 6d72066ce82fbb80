# error: rules: needs at least one rule
allow: [192.0.2.0/24]
