package main

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/gin-gonic/gin"

	autherrors "github.com/authguard/authguard/errors"
	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/internal/testkit"
	"github.com/authguard/authguard/internal/testkit/browser"
)

var screenshot = flag.String("screenshot", "", "save a picture of the page, at its limit, to this `file`")

func TestMain(m *testing.M) {
	gin.SetMode(gin.TestMode)
	os.Exit(m.Run())
}

type demo struct {
	guard *guard.Guard
	clock *testkit.Clock
	url   string
}

func startDemo(t *testing.T, policy *guard.Policy) demo {
	t.Helper()
	clock := testkit.NewClock()
	g := testkit.NewGuard(t, guard.Config{Policy: policy, Clock: clock.Now})
	server := httptest.NewServer(newRouter(g))
	t.Cleanup(server.Close)
	return demo{g, clock, server.URL}
}

func (d demo) expect(t *testing.T, contentType, body string, status int, text string) {
	t.Helper()
	response, err := http.Post(d.url+"/login", contentType, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(got), text) {
		t.Errorf("%s: got %d %s, want %d %s", body, response.StatusCode, got, status, text)
	}
}

// stopClock makes the page's clock stand until the test moves it.
const stopClock = "window.now = 0; Date.now = () => now"

func (d demo) open(t *testing.T) *browser.Page {
	t.Helper()
	page := browser.Open(t, d.url)
	page.Do(chromedp.Evaluate[chromedp.Void](stopClock))
	return page
}

func (d demo) advance(page *browser.Page, step time.Duration) {
	d.clock.Advance(step)
	page.Do(chromedp.Evaluate[chromedp.Void](fmt.Sprint("now += ", step.Milliseconds())))
}

func try(page *browser.Page, password, notice string) {
	page.Fill("#username", demoUser)
	page.Fill("#password", password)
	page.Click("button")
	page.WaitForText("#notice", notice)
}

func TestFormsAndJSON(t *testing.T) {
	d := startDemo(t, nil)
	d.expect(t, gin.MIMEPOSTForm, "username=mara&password=guess", http.StatusUnauthorized, `"remaining":4`)
	d.expect(t, gin.MIMEJSON, `{"username":"mara","password":"guess"}`, http.StatusUnauthorized, `"remaining":3`)
	d.expect(t, gin.MIMEJSON, `{"username":"mara","password":7}`, http.StatusUnauthorized, `"remaining":2`)
	d.expect(t, gin.MIMEJSON, `{"username":"theo","password":"correct-horse"}`, http.StatusUnauthorized, `"remaining":4`)
	d.expect(t, gin.MIMEJSON, `{"username":"mara","password":"correct-horse"}`, http.StatusOK, `"user":"mara"`)
	d.expect(t, gin.MIMEPOSTForm, `{"username":"mara","password":"correct-horse"}`, http.StatusOK, `"user":"mara"`)
	d.expect(t, gin.MIMEPOSTForm, "username=mara&password=correct-horse", http.StatusOK, `"user":"mara"`)
}

func TestThePageCountsAttemptsAndThenTheWait(t *testing.T) {
	d := startDemo(t, nil)
	page := d.open(t)
	page.WaitForText(".hint", "mara, with the password correct-horse")
	for _, left := range []string{"4 attempts", "3 attempts", "2 attempts", "1 attempt", "0 attempts"} {
		try(page, "a wrong guess", left+" left.")
	}
	try(page, demoPassword, autherrors.UserRateLimited.Message())
	page.WaitForText("#wait", "01:00")
	d.advance(page, 18*time.Second)
	page.WaitForText("#wait", "00:42")
	if *screenshot != "" {
		page.Screenshot(*screenshot, 760, 720)
	}
	d.advance(page, 42*time.Second)
	page.WaitForText("#notice", "You can try again now.")
	try(page, demoPassword, "Welcome, mara.")
}

func TestThePageHasAMessageAndCountdownForEachCode(t *testing.T) {
	d := startDemo(t, nil)
	page := d.open(t)
	for by, code := range map[string]autherrors.Code{
		"ip": autherrors.IPRateLimited, "device": autherrors.DeviceRateLimited, "global": autherrors.GlobalRateLimited,
		"user_ip": autherrors.UserIPRateLimited, "subnet": autherrors.SubnetRateLimited,
	} {
		if err := d.guard.SetPolicy(*testkit.Policy(t, "rules: [{by: "+by+", limit: 1, window: 24h}]")); err != nil {
			t.Fatal(err)
		}
		try(page, "a wrong guess", "Wrong name or password.")
		// The fingerprint must outlast the page.
		page.Do(chromedp.Reload(), chromedp.Evaluate[chromedp.Void](stopClock))
		try(page, demoPassword, code.Message())
		page.WaitForText("#wait", "24:00:00")
		d.advance(page, 24*time.Hour)
	}
}

func TestTheCookieLetsTheOwnerInPastAGuesser(t *testing.T) {
	d := startDemo(t, nil)
	page := d.open(t)
	try(page, demoPassword, "Welcome, mara.")
	if cookies := browser.Run(page, chromedp.Evaluate[string]("document.cookie")); cookies != "" {
		t.Errorf("the page's script can read %q", cookies)
	}
	for range 5 {
		d.expect(t, gin.MIMEPOSTForm, "username=mara&password=guess", http.StatusUnauthorized, "Wrong")
	}
	d.expect(t, gin.MIMEPOSTForm, "username=mara&password=guess", http.StatusTooManyRequests, "user_rate_limited")
	try(page, demoPassword, "The guard knew this browser")
}

func TestTheDemoChallenge(t *testing.T) {
	policy, err := guard.LoadPolicy("../policies/challenge.yaml")
	if err != nil {
		t.Fatal(err)
	}
	page := startDemo(t, &policy).open(t)
	for _, left := range []string{"4", "3", "2"} {
		try(page, "a wrong guess", left+" attempts left.")
	}
	if shown := page.Text("#challenge"); shown != "" {
		t.Errorf("the page shows %q before it is asked to", shown)
	}
	try(page, demoPassword, "One more step.")
	page.WaitForText("#challenge", "Demo only")
	page.Click("#challenge input")
	try(page, "a wrong guess", "1 attempt left.")
	page.Click("#challenge input")
	try(page, demoPassword, "Welcome, mara.")
}
