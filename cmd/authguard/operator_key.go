package main

import "fmt"

const (
	adminKeyVariable  = "AUTHGUARD_ADMIN_KEY"
	minAdminKeyLength = 16
)

// readAdminKey returns the key that the server will ask of operators, or "" if there is none.
func readAdminKey(apiKey string) (string, error) {
	switch key, err := readSecret(adminKeyVariable); {
	case key == "":
		return "", err
	case len(key) < minAdminKeyLength:
		return "", fmt.Errorf("%s must have at least %d characters: make one with `openssl rand -hex 32`", adminKeyVariable, minAdminKeyLength)
	case key == apiKey:
		return "", fmt.Errorf("%s must differ from AUTHGUARD_API_KEY, or every application could reset and block", adminKeyVariable)
	default:
		return key, nil
	}
}
