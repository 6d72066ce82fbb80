// Package server is the HTTP API that api/openapi.yaml describes.
package server

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/authguard/authguard/api"
	autherrors "github.com/authguard/authguard/errors"
	"github.com/authguard/authguard/guard"
)

// Config sets up the routes.
type Config struct {
	Guard *guard.Guard
	// APIKey is the bearer token of the routes that reach the guard. Without one they refuse web pages.
	APIKey string
	// Metrics answers /metrics.
	Metrics http.Handler
}

// service holds the handlers. Each returns an error in place of writing a problem.
type service struct{ guard *guard.Guard }

// Routes returns the whole API.
func Routes(config Config) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.RedirectTrailingSlash = false
	router.HandleMethodNotAllowed = true
	router.NoRoute(handle(func(*gin.Context) error { return &autherrors.Error{Code: autherrors.NotFound} }))
	router.NoMethod(handle(wrongMethod))

	s := service{guard: config.Guard}
	guarded := router.Group("/", handle(admit(config.APIKey)))
	guarded.POST("/check", handle(s.check))
	guarded.POST("/report", handle(s.report))
	guarded.POST("/recover", handle(s.recover))
	guarded.GET("/remaining", handle(s.remaining))

	reading := []string{http.MethodGet, http.MethodHead}
	router.Match(reading, "/healthz", handle(alive))
	router.Match(reading, "/readyz", handle(s.ready))
	router.Match(reading, "/metrics", gin.WrapH(config.Metrics))
	router.Match(reading, "/openapi.yaml", func(c *gin.Context) { c.Data(http.StatusOK, "application/yaml", []byte(api.OpenAPI)) })
	return router
}

func wrongMethod(c *gin.Context) error {
	detail := "This path takes only " + c.Writer.Header().Get("Allow") + "."
	return statusError{&autherrors.Error{Code: autherrors.NotFound, Detail: detail}, http.StatusMethodNotAllowed}
}
