# error: :2: rules: must be a list
rules:
  by: user
