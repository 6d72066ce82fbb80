package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/authguard/authguard/dimensions"
	autherrors "github.com/authguard/authguard/errors"
)

// admit returns the test of who may reach the guard.
func admit(key string) func(*gin.Context) error {
	if key == "" {
		return refuseWebPages
	}
	// Digests are compared so that the time taken does not tell the key's length.
	want := sha256.Sum256([]byte(key))
	return func(c *gin.Context) error {
		scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(token)))
		if subtle.ConstantTimeCompare(got[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
			return nil
		}
		return unauthorized(c, `The request needs the API key, as "Authorization: Bearer KEY".`)
	}
}

// refuseWebPages stands in for a key: any page that a developer opens can send requests to loopback.
func refuseWebPages(c *gin.Context) error {
	if isCrossOrigin(c.Request) {
		return unauthorized(c, "Without an API key, requests from web pages are refused. Call from the application's backend.")
	}
	if !isLoopback(c.Request.Host) {
		// A page whose own name has been pointed at loopback is not cross-origin.
		return unauthorized(c, "Without an API key, the Host must be localhost or a loopback address. Set AUTHGUARD_API_KEY to use another name.")
	}
	return nil
}

// isCrossOrigin differs from [http.CrossOriginProtection] in that it does not spare GET.
func isCrossOrigin(request *http.Request) bool {
	site, origin := request.Header.Get("Sec-Fetch-Site"), request.Header.Get("Origin")
	return site != "" && site != "none" && site != "same-origin" || origin != "" && origin != "http://"+request.Host
}

func isLoopback(host string) bool {
	if name, _, _ := strings.Cut(host, ":"); name == "127.0.0.1" || strings.EqualFold(name, "localhost") {
		return true
	}
	address, err := dimensions.ParseAddress(host)
	return err == nil && address.IsLoopback()
}

func unauthorized(c *gin.Context, detail string) error {
	c.Header("WWW-Authenticate", "Bearer")
	return &autherrors.Error{Code: autherrors.Unauthorized, Detail: detail}
}
