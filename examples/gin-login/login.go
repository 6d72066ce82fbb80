package main

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/guard/ginguard"
	"github.com/authguard/authguard/guard/httpguard"
)

const (
	demoUser     = "mara"
	demoPassword = "correct-horse"
)

//go:embed page
var page embed.FS

func newRouter(g *guard.Guard) http.Handler {
	router := gin.New()
	router.Use(gin.Recovery())
	router.POST("/login", ginguard.New(g, httpguard.Config{ChallengePassed: tickedTheDemoBox}), logIn)
	router.GET("/*file", func(c *gin.Context) {
		c.Header("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
		c.FileFromFS("page"+c.Param("file"), http.FS(page))
	})
	return router
}

// logIn runs only for attempts that the guard allows. It verifies the name that the guard checked.
func logIn(c *gin.Context) {
	login := ginguard.From(c)

	// A real application verifies a slow hash, such as Argon2id, and takes as long for an unknown name.
	sent, right := sha256.Sum256([]byte(passwordIn(c))), sha256.Sum256([]byte(demoPassword))
	if subtle.ConstantTimeCompare(sent[:], right[:]) == 1 && login.User() == demoUser {
		login.Succeed(c.Writer)
		c.JSON(http.StatusOK, gin.H{"user": login.User(), "trusted": login.Decision().Trusted})
		return
	}

	answer := gin.H{"detail": "Wrong name or password."}
	if decision := login.Decision(); decision.HasRemaining {
		answer["remaining"] = decision.Remaining
	}
	c.JSON(http.StatusUnauthorized, answer)
}

// passwordIn tries JSON whatever the Content-Type, so that a bare `curl -d` works too.
func passwordIn(c *gin.Context) string {
	body, _ := c.GetRawData() // The guard has it in memory.
	var sent struct{ Password string }
	if json.Unmarshal(body, &sent) == nil {
		return sent.Password
	}
	c.Request.Body = io.NopCloser(bytes.NewReader(body))
	return c.PostForm("password")
}

// tickedTheDemoBox stands in for a CAPTCHA, and stops no bot: any client can send the header.
// A real application has the CAPTCHA's provider verify the answer here.
func tickedTheDemoBox(r *http.Request) bool { return r.Header.Get("X-Demo-Challenge") == "ticked" }
