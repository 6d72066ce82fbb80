package ginguard_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/gin-gonic/gin"

	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/guard/ginguard"
	"github.com/authguard/authguard/guard/httpguard"
)

func Example() {
	verify := func(user, password string) bool { return user == "mara" && password == "correct-horse" }

	g, err := guard.New(context.Background(), guard.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()

	router := gin.New()
	router.POST("/login", ginguard.New(g, httpguard.Config{}), func(c *gin.Context) {
		login := ginguard.From(c)
		if !verify(login.User(), c.PostForm("password")) {
			c.JSON(http.StatusUnauthorized, gin.H{"remaining": login.Decision().Remaining})
			return
		}
		login.Succeed(c.Writer)
		c.JSON(http.StatusOK, gin.H{"user": login.User()})
	})

	for _, form := range []string{"username=mara&password=guess", "username=mara&password=correct-horse"} {
		w := httptest.NewRecorder()
		router.ServeHTTP(w, post("/login", gin.MIMEPOSTForm, form))
		fmt.Println(w.Code, w.Body)
	}
	// Output:
	// 401 {"remaining":4}
	// 200 {"user":"mara"}
}
