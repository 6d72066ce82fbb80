package httpguard

import (
	"net/http"
	"slices"
	"strings"

	"github.com/authguard/authguard/guard"
)

// TokenHeader carries the device token of a client that keeps no cookies. Such a client sends it with
// every attempt, with any text such as "none" until it has a token, and gets its token back in it.
//
// A request with this header is kept away from the cookie, and one without it is never answered in the
// header, so a page's script cannot read what the HttpOnly cookie holds.
const TokenHeader = "X-Device-Token" //nolint:gosec // The name of a header.

// The cookie holds the tokens of a browser's latest users, newest first, between dots.
// Each token carries its own version.
const (
	cookieName     = "authguard_device"
	tokenSeparator = "."
	maxTokens      = 8
	maxTokenLength = 128
	// cookieSeconds is the longest that browsers allow. The policy says how long each token lasts.
	cookieSeconds = 400 * 24 * 60 * 60
)

// GiveToken hands the client a device token for the attempt's name, tenant and realm, in place of any
// that it had for them. [Login.Succeed] does so by itself: this is for the token from [guard.Guard.Recover].
func (m *Middleware) GiveToken(w http.ResponseWriter, r *http.Request, attempt guard.Attempt, token string) {
	if token == "" {
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if keepsNoCookies(r) {
		w.Header().Set(TokenHeader, token)
		return
	}
	// The browser has withheld its cookie from this request, so a new one would wipe its users' tokens.
	if r.Header.Get("Sec-Fetch-Site") == "cross-site" {
		return
	}

	cookie, tokens := m.cookie(r)
	if old := m.guard.PickToken(attempt, tokens); old >= 0 {
		tokens = slices.Delete(tokens, old, old+1)
	}
	tokens = slices.Insert(tokens, 0, token)
	cookie.Value = strings.Join(tokens[:min(len(tokens), maxTokens)], tokenSeparator)
	http.SetCookie(w, cookie)
}

func (m *Middleware) tokenFor(r *http.Request, attempt guard.Attempt) string {
	if keepsNoCookies(r) {
		return r.Header.Get(TokenHeader)
	}
	_, tokens := m.cookie(r)
	if i := m.guard.PickToken(attempt, tokens); i >= 0 {
		return tokens[i]
	}
	return ""
}

func keepsNoCookies(r *http.Request) bool { return len(r.Header.Values(TokenHeader)) > 0 }

// cookie returns the cookie to set, still without a value, and the tokens that the request has in it.
func (m *Middleware) cookie(r *http.Request) (cookie *http.Cookie, tokens []string) {
	cookie = &http.Cookie{Name: cookieName, Path: "/", MaxAge: cookieSeconds, HttpOnly: true, SameSite: http.SameSiteStrictMode}
	if m.isHTTPS(r) {
		// With this prefix, neither a sibling domain nor plain HTTP can overwrite it.
		cookie.Name, cookie.Secure = "__Host-"+cookieName, true
	}
	if sent, err := r.Cookie(cookie.Name); err == nil {
		for token := range strings.SplitSeq(sent.Value, tokenSeparator) {
			if token != "" && len(token) <= maxTokenLength && len(tokens) < maxTokens {
				tokens = append(tokens, token)
			}
		}
	}
	return cookie, tokens
}
