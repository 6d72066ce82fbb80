package guard

import (
	"crypto/hmac"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/authguard/authguard/dimensions"
	"github.com/authguard/authguard/slidinglog"
)

// deviceToken is what a device token says. Its text is unpadded base64url of:
//
//	version (1), id (12), account (12), generation (4), issued at (8, Unix milliseconds), signature (12)
//
// The signature also covers the realm and the exact name, which the token does not carry.
type deviceToken struct {
	id, account dimensions.Digest
	// generation must be that of the account's last recovery, if it has had one.
	generation uint32
	issuedAt   time.Time
}

const (
	tokenVersion    = 1
	tokenBodyLength = 37
	tokenLength     = tokenBodyLength + len(dimensions.Digest{})
)

// issueToken returns the text of a token for the request's name. One with no id gets a new one.
func (g *Guard) issueToken(r *request, token deviceToken) string {
	if r.realm.policy.Trusted == nil {
		return ""
	}
	if token.id == (dimensions.Digest{}) {
		rand.Read(token.id[:])
	}
	body := append(append(append(make([]byte, 0, tokenLength), tokenVersion), token.id[:]...), token.account[:]...)
	body = binary.BigEndian.AppendUint32(body, token.generation)
	body = binary.BigEndian.AppendUint64(body, uint64(g.config.now().UnixMilli()))
	signature := g.signature(r, body)
	return base64.RawURLEncoding.EncodeToString(append(body, signature[:]...))
}

func (g *Guard) signature(r *request, body []byte) dimensions.Digest {
	return g.digester.Text(dimensions.ForSignature, r.realm.name, string(r.query.Digests[dimensions.ExactName][:]), string(body))
}

// readToken returns the request's token if it was issued for that realm and name, however long ago.
func (g *Guard) readToken(r *request) (deviceToken, bool) {
	text := r.attempt.DeviceToken
	if r.realm.policy.Trusted == nil || len(text) != base64.RawURLEncoding.EncodedLen(tokenLength) {
		return deviceToken{}, false
	}
	raw, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(raw) != tokenLength || raw[0] != tokenVersion {
		return deviceToken{}, false
	}
	if signature := g.signature(r, raw[:tokenBodyLength]); !hmac.Equal(signature[:], raw[tokenBodyLength:]) {
		return deviceToken{}, false
	}
	return deviceToken{
		id: dimensions.Digest(raw[1:]), account: dimensions.Digest(raw[13:]),
		generation: binary.BigEndian.Uint32(raw[25:]), issuedAt: time.UnixMilli(int64(binary.BigEndian.Uint64(raw[29:]))),
	}, true
}

// weighToken puts the request on the trusted track if its token is signed and fresh.
// Only the store knows whether it has been revoked.
func (g *Guard) weighToken(r *request) {
	if token, ok := g.readToken(r); ok && g.config.now().Sub(token.issuedAt) < r.realm.policy.Trusted.Lifetime {
		r.trust(token)
	}
}

func (r *request) trust(token deviceToken) {
	r.token, r.query.Track, r.query.Generation = token, slidinglog.Trusted, token.generation
	digests := &r.query.Digests
	digests[dimensions.Account], digests[dimensions.Owner], digests[dimensions.Token] = token.account, token.account, token.id
}

// PickToken returns the index of the first token that was issued for the attempt's realm, tenant and
// name, or -1. It is for a client that holds several users' tokens, and does not ask the store: the
// token may have expired or been revoked.
func (g *Guard) PickToken(attempt Attempt, tokens []string) int {
	if len(tokens) == 0 {
		return -1
	}
	r, err := g.describe(Attempt{User: attempt.User, Tenant: attempt.Tenant, Realm: attempt.Realm})
	if err != nil {
		return -1
	}
	for i, token := range tokens {
		r.attempt.DeviceToken = token
		if _, ok := g.readToken(r); ok {
			return i
		}
	}
	return -1
}
