// Package api holds the description of the HTTP API.
package api

import _ "embed" // For the description.

// OpenAPI is openapi.yaml.
//
//go:embed openapi.yaml
var OpenAPI string
