//go:build !js

package rtc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/pion/turn/v5"
	"github.com/pion/webrtc/v4"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/binding"
	"github.com/warren/warren/internal/path/iceserver"
	"github.com/warren/warren/internal/path/pathtest"
	"github.com/warren/warren/internal/path/udp"
)

func anOffer(t *testing.T) string {
	return string(pathtest.Next(t, newOfferer(t, localServer).signals))
}

func hostCandidate(host string, port int) string {
	return fmt.Sprintf("candidate:1 1 udp 2130706431 %s %d typ host", host, port)
}

func TestSignalsHaveABrowsersShapesAndStayOnLoopback(t *testing.T) {
	ada := newOfferer(t, "ws://localhost:7450")
	var first struct{ Description webrtc.SessionDescription }
	err := json.Unmarshal(pathtest.Next(t, ada.signals), &first)
	if d := first.Description; err != nil || d.Type != webrtc.SDPTypeOffer || !strings.Contains(d.SDP, "a=max-message-size:1156") {
		t.Errorf("the first signal is %+v, %v", d, err)
	}
	var second struct{ Candidate webrtc.ICECandidateInit }
	err = json.Unmarshal(pathtest.Next(t, ada.signals), &second)
	if c := second.Candidate; err != nil || c.SDPMLineIndex == nil || !(reach{loopback: true}).usable(c.Candidate) {
		t.Errorf("the second signal is %+v, %v", c, err)
	}
}

func TestABadSignalBreaksTheAttempt(t *testing.T) {
	offer, blank := anOffer(t), `{"candidate":{"candidate":""}}`
	greeting := string(pathtest.Next(t, newEnd(t, path.DirectOptions{Offer: true, ServerURL: localServer}).signals))
	for want, signals := range map[string][]string{
		"invalid character":      {"hello"},
		"either":                 {"{}"},
		"the limit is":           {strings.Repeat(" ", path.MaxSignal+1)},
		"before the description": {blank},
		"second description":     {offer, offer},
		"an offer is due":        {strings.Replace(offer, `"offer"`, `"answer"`, 1)},
		"nothing else":           {strings.Replace(offer, "m=application", "m=video", 1)},
		"fingerprint":            {strings.ReplaceAll(offer, "a=fingerprint", "a=thumbprint")},
		"more than 128":          append([]string{offer}, slices.Repeat([]string{blank}, maxSignals)...),
		"no X25519 key":          {greeting[:20]},
		"weak key":               {keylessGreeting + string(make([]byte, 32))},
		"character '\\\\x00'":    {greeting, greeting},
		"a second description":   {greeting, offer},
		"priority":               {greeting, `{"candidate":{"candidate":"candidate:1 1 udp high 127.0.0.1 9 typ host"}}`},
		"one of more than 128":   append([]string{greeting}, slices.Repeat([]string{blank}, maxSignals+1)...),
	} {
		bo := newEnd(t, path.DirectOptions{ServerURL: localServer})
		for _, msg := range signals {
			bo.conn.Signal([]byte(msg))
		}
		if err := pathtest.Next(t, bo.broken); !errors.Is(err, wire.ErrMalformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that mentions %q", err, want)
		}
	}
}

func TestCandidatesInADescriptionAreTakenOut(t *testing.T) {
	var s signal
	if err := json.Unmarshal([]byte(anOffer(t)), &s); err != nil {
		t.Fatal(err)
	}
	line := hostCandidate("127.0.0.1", 9)
	bare, candidates, err := splitDescription(s.Description.SDP + "a=" + line + "\r\n")
	if err != nil || bare != s.Description.SDP || len(candidates) != 1 || candidates[0] != line {
		t.Errorf("got %q, %v, and the rest:\n%s", candidates, err, bare)
	}
}

func TestOnlySoManyCandidatesAreTried(t *testing.T) {
	talk, taken := transcript{described: true}, 0
	for port := range 2 * maxCandidates {
		_, candidates, err := talk.read(signal{Candidate: &candidate{Candidate: hostCandidate("127.0.0.1", 9+port)}}, reach{loopback: true}.usable)
		if taken += len(candidates); err != nil {
			t.Fatal(err)
		}
	}
	if taken != maxCandidates {
		t.Errorf("%d candidates were taken, want %d", taken, maxCandidates)
	}
}

// This only parses: nothing is sent to these addresses.
func TestWhereTheServerIsDecidesWhichCandidatesCount(t *testing.T) {
	for text, want := range map[string]struct{ local, remote bool }{
		hostCandidate("127.0.0.1", 9):        {local: true},
		hostCandidate("::1", 9):              {local: true},
		hostCandidate("::ffff:127.0.0.1", 9): {local: true},
		hostCandidate("203.0.113.7", 9):      {remote: true},
		hostCandidate("192.168.1.7", 9):      {remote: true},
		hostCandidate("2001:db8::7", 9):      {remote: true},
		hostCandidate("203.0.113.7", 0):      {},
		hostCandidate("0.0.0.0", 9):          {},
		hostCandidate("::", 9):               {},
		hostCandidate("224.0.0.7", 9):        {},
		hostCandidate("255.255.255.255", 9):  {},
		hostCandidate("169.254.1.7", 9):      {},
		hostCandidate("ada.local", 9):        {},

		"candidate:1 1 tcp 1 127.0.0.1 9 typ host tcptype passive": {},
		"": {},
	} {
		if local, remote := (reach{loopback: true}).usable(text), (reach{}).usable(text); local != want.local || remote != want.remote {
			t.Errorf("%q: usable is %v on loopback and %v beyond, want %+v", text, local, remote, want)
		}
	}
	if (reach{}).allows(netip.Addr{}) {
		t.Error("no address at all is allowed")
	}
}

// This only parses, too.
func TestSTUNIsTheServerAndWhatItNames(t *testing.T) {
	named := iceserver.Server{URL: "turn:203.0.113.8:3478", Username: "ada", Credential: "secret"}
	for url, want := range map[string][]iceserver.Server{
		"ws://203.0.113.7:7450":    {{URL: "stun:203.0.113.7:7450"}, named},
		"wss://[2001:db8::7]/play": {{URL: "stun:[2001:db8::7]:443"}, named},
		localServer:                nil,
	} {
		r, err := reachOf(t.Context(), path.DirectOptions{ServerURL: url, ICEServers: []string{"turn:ada:secret@203.0.113.8"}})
		if err != nil || !slices.Equal(r.servers, want) || r.loopback != (want == nil) {
			t.Errorf("%s: %+v, %v; want %+v", url, r, err, want)
		}
	}
	if err := pathtest.Next(t, newEnd(t, path.DirectOptions{ServerURL: "nowhere"}).broken); !strings.Contains(err.Error(), "ws://") {
		t.Errorf("without a URL: %v", err)
	}
}

func TestWarrensSTUNAndAnOperatorsTURNYieldCandidates(t *testing.T) {
	socket, err := udp.Listen(netip.MustParseAddrPort("127.0.0.1:0"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	stun := binding.Responder{NewBatch: socket.NewBatch}
	go socket.Serve(func(packets []path.Packet) { stun.Sift(packets) })

	for sort, server := range map[string]iceserver.Server{"typ srflx": {URL: "stun:" + socket.Addr().String()}, "typ relay": newTURN(t)} {
		eachPairing(t, func(t *testing.T, p pairing) {
			e, r := &end{signals: make(chan []byte, maxSignals)}, reach{loopback: true, servers: []iceserver.Server{server}}
			ctx, cancel := context.WithCancelCause(t.Context())
			c, over := &conn{handler: e, end: cancel}, make(chan error)
			s, _ := greet(t)
			go func() {
				if p == mixed {
					over <- c.runChannel(ctx, r, nil)
				} else {
					over <- c.runSealed(ctx, r, s)
				}
			}()
			for msg := ""; !strings.Contains(msg, sort); {
				msg = string(pathtest.Next(t, e.signals))
			}
			c.Close()
			if err := pathtest.Next(t, over); !errors.Is(err, errClosed) {
				t.Errorf("it ended with %v", err)
			}
		})
	}
}

// newTURN starts a TURN server on loopback that wants a password.
func newTURN(t *testing.T) iceserver.Server {
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, err := turn.NewServer(turn.ServerConfig{
		LoggerFactory: noLogs(),
		AuthHandler: func(r *turn.RequestAttributes) (string, []byte, bool) {
			return r.Username, turn.GenerateAuthKey("ada", r.Realm, "secret"), true
		},
		PacketConnConfigs: []turn.PacketConnConfig{{
			PacketConn:            socket,
			RelayAddressGenerator: &turn.RelayAddressGeneratorStatic{RelayAddress: net.IPv4(127, 0, 0, 1), Address: "127.0.0.1"},
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return iceserver.Server{URL: "turn:" + socket.LocalAddr().String(), Username: "ada", Credential: "secret"}
}

// This only parses, too.
func TestSTUNFollowsTheServersPublicUDPAddress(t *testing.T) {
	for named, want := range map[wire.Address]string{
		{Port: 7450}: "stun:203.0.113.7:7450",
		{IP: netip.MustParseAddr("2001:db8::9"), Port: 9}: "stun:[2001:db8::9]:9",
		{IP: netip.IPv6Loopback(), Port: 9}:               "stun:203.0.113.7:443",
	} {
		r, err := reachOf(t.Context(), path.DirectOptions{ServerURL: "wss://203.0.113.7", UDP: named})
		if err != nil || len(r.servers) != 1 || r.servers[0].URL != want {
			t.Errorf("%v: %+v, %v; want %s", named, r, err, want)
		}
	}
}
