package main

import (
	"fmt"
	"os"
	"strings"
)

// readSecret returns the secret in an environment variable, or in the file that its _FILE twin names,
// or "" if neither is set. Outer white space is no part of a secret, whichever way it comes.
func readSecret(variable string) (string, error) {
	secret, source := os.Getenv(variable), variable
	switch path := os.Getenv(variable + "_FILE"); {
	case secret == "" && path == "":
		return "", nil
	case secret != "" && path != "":
		return "", fmt.Errorf("both %[1]s and %[1]s_FILE are set: keep one", variable)
	case path != "":
		content, err := os.ReadFile(path) //nolint:gosec // The operator names the file.
		if err != nil {
			return "", fmt.Errorf("cannot read %s_FILE: %w", variable, err)
		}
		secret, source = strings.TrimPrefix(string(content), "\uFEFF"), fmt.Sprintf("%s_FILE (%s)", variable, path)
	}
	if secret = strings.TrimSpace(secret); secret == "" {
		return "", fmt.Errorf("%s is blank", source)
	} else if strings.ContainsAny(secret, "\r\n\x00") {
		return "", fmt.Errorf("%s must be one line of UTF-8 text", source)
	}
	return secret, nil
}
