package httpguard_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/guard/httpguard"
)

func Example() {
	verify := func(user, password string) bool { return user == "mara" && password == "correct-horse" }

	g, err := guard.New(context.Background(), guard.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()

	route := httpguard.New(g, httpguard.Config{}).Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		login := httpguard.From(r)
		if _, password, _ := r.BasicAuth(); !verify(login.User(), password) {
			http.Error(w, fmt.Sprint("attempts left: ", login.Decision().Remaining), http.StatusUnauthorized)
			return
		}
		login.Succeed(w)
		fmt.Fprintln(w, "welcome")
	}))

	for _, password := range []string{"guess", "guess", "correct-horse", "guess"} {
		r, w := httptest.NewRequest(http.MethodPost, "/login", nil), httptest.NewRecorder()
		r.SetBasicAuth("mara", password)
		route.ServeHTTP(w, r)
		fmt.Print(w.Code, " ", w.Body)
	}
	// Output:
	// 401 attempts left: 4
	// 401 attempts left: 3
	// 200 welcome
	// 401 attempts left: 4
}
