package httpguard

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/authguard/authguard/dimensions"
)

const (
	xForwardedFor = "X-Forwarded-For"
	forwarded     = "Forwarded"
)

// clientAddress walks from the peer back through the proxy header, and stops at the first address that
// is no trusted proxy. Whatever stands to the left of that one is the client's own word.
func (m *Middleware) clientAddress(r *http.Request) (netip.Addr, error) {
	address := peer(r)
	hops := entries(r, m.config.ProxyHeader)
	if trusted := m.trusts(address); trusted && len(hops) == 0 || !trusted && isPrivate(address) && m.isForwarded(r) {
		m.sharedAddress.Do(func() {
			m.config.Logger.WarnContext(r.Context(), "every user behind this proxy will share its address and its limits: check TrustedProxies and ProxyHeader",
				"peer", address, "trusted", trusted, "proxy_header", m.config.ProxyHeader)
		})
	}

	for _, hop := range slices.Backward(hops) {
		if !m.trusts(address) {
			break
		}
		if m.config.ProxyHeader == forwarded {
			hop = parameter(hop, "for")
		}
		var err error
		if address, err = dimensions.ParseAddress(hop); err != nil {
			return netip.Addr{}, invalid("The proxy's %s header does not give the client's IP address.", m.config.ProxyHeader)
		}
	}
	return address, nil
}

// isHTTPS is whether the client speaks TLS, to this server or to a trusted proxy. A client that lies
// about it spoils only its own cookie, so any hop's word will do.
func (m *Middleware) isHTTPS(r *http.Request) bool {
	if r.TLS != nil {
		return true
	}
	protocols := entries(r, "X-Forwarded-Proto")
	for _, hop := range entries(r, forwarded) {
		protocols = append(protocols, parameter(hop, "proto"))
	}
	return m.trusts(peer(r)) && slices.ContainsFunc(protocols, func(protocol string) bool { return strings.EqualFold(protocol, "https") })
}

// trusts is false for a 6to4 or NAT64 address, which only has a proxy's IPv4 address inside it.
func (m *Middleware) trusts(address netip.Addr) bool {
	return address.IsValid() && dimensions.Unwrap(address) == address && m.proxies.Contains(address)
}

func (m *Middleware) isForwarded(r *http.Request) bool {
	return slices.ContainsFunc([]string{m.config.ProxyHeader, xForwardedFor, forwarded, "X-Real-IP"}, func(name string) bool { return r.Header.Get(name) != "" })
}

func isPrivate(address netip.Addr) bool {
	return address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast()
}

// peer returns the zero Addr, which the guard refuses, if the server gave no address.
func peer(r *http.Request) netip.Addr {
	address, err := dimensions.ParseAddress(r.RemoteAddr)
	if _, isUnix := r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr); err != nil && isUnix {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return address
}

// entries splits all lines of a header. It heeds no quotes, so one that the client leaves open cannot
// swallow what the proxy appends.
func entries(r *http.Request, header string) (list []string) {
	for _, line := range r.Header.Values(header) {
		for entry := range strings.SplitSeq(line, ",") {
			if entry = strings.TrimSpace(entry); entry != "" {
				list = append(list, entry)
			}
		}
	}
	return list
}

// parameter reads one value from an RFC 7239 entry such as `for="[2001:db8::7]:443";proto=https`.
func parameter(entry, name string) string {
	for pair := range strings.SplitSeq(entry, ";") {
		if key, value, _ := strings.Cut(strings.TrimSpace(pair), "="); strings.EqualFold(key, name) {
			return strings.Trim(value, `"`)
		}
	}
	return ""
}
