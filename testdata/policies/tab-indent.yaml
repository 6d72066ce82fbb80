# error: :3: not valid YAML
rules:
	- {by: ip, limit: 5, window: 1m}
