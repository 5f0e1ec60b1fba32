package gateway

import (
	"crypto/rand"
	"net/netip"
	"strings"

	"github.com/pion/stun/v4"
)

// A login is what a browser must know to check a channel. It is sent only on the member's stream.
type login struct{ user, password string }

func newLogin() login { return login{rand.Text(), rand.Text()} }

// userOf decodes an ICE check, and returns whom it is for.
func userOf(check *stun.Message) (user string, ok bool) {
	var name stun.Username
	if check.Decode() != nil || check.Type != stun.BindingRequest || name.GetFrom(check) != nil {
		return "", false
	}
	user, _, ok = strings.Cut(name.String(), ":")
	return user, ok
}

// answer returns the answer to a check that is signed with the password. It is no larger than the check.
func (l login) answer(check *stun.Message, from netip.AddrPort) (answer []byte, ok bool) {
	signature := stun.NewShortTermIntegrity(l.password)
	if signature.Check(check) != nil {
		return nil, false
	}
	m, err := stun.Build(stun.BindingSuccess, stun.NewTransactionIDSetter(check.TransactionID),
		&stun.XORMappedAddress{IP: from.Addr().AsSlice(), Port: int(from.Port())}, signature, stun.Fingerprint)
	if err != nil {
		return nil, false
	}
	return m.Raw, true
}
