package cluster

import (
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warren/warren/internal/store/natstest"
	"github.com/warren/warren/internal/store/page"
	"github.com/warren/warren/internal/store/record"
)

func TestMistakesAreNamedWithoutThePassword(t *testing.T) {
	t.Parallel()
	at := func(config string) string { return "nats://ada:sesame@" + natstest.New(t, config).Start().Addr }
	down := "nats://ada:sesame@" + natstest.New(t, "").Addr
	for url, want := range map[string]string{
		down:                                         "cannot connect",
		down + "?ca=/nowhere/ca.pem":                 "/nowhere/ca.pem",
		down + "?creds=/nowhere/ada.creds":           "/nowhere/ada.creds",
		down + "?cert=c.pem":                         "cert and key",
		down + "?sesame=1":                           "creds=FILE",
		down + ",":                                   "URL 2",
		"ada:sesame@127.0.0.1":                       "is not like",
		"nats://ada:1/sesame@127.0.0.1":              "percent-encode",
		"nats://ada:1,sesame@127.0.0.1":              "percent-encode",
		"nats://ada:1#sesame@127.0.0.1":              "percent-encode",
		"nats://ada:sesame%@127.0.0.1":               "percent-encode",
		at(""):                                       "no JetStream",
		at(natstest.JetStream + "max_payload: 64KB"): "max_payload",
		at(natstest.JetStream + "authorization { user: ada, password: other }"):              "Authorization Violation",
		at(natstest.JetStream + "accounts { A { users: [{user: ada, password: sesame}] } }"): "not enabled for this user's account",
	} {
		var log bytes.Buffer
		_, err := Join(Options{URL: "ws://node", beat: testBeat, NATS: url, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error()+log.String(), "sesame") {
			t.Errorf("%s: %v, and logged %q; want %q and no password", url, err, &log, want)
		}
	}
}

func TestARestrictedUserOverTLS(t *testing.T) {
	t.Parallel()
	web := httptest.NewTLSServer(nil) // for its certificate, which is for 127.0.0.1
	web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	server := natstest.New(t, natstest.JetStream+fmt.Sprintf(
		`tls { cert_file: %[1]q, key_file: %[1]q }
		authorization { users: [{user: ada, password: "open, sesame", permissions: {
			publish: ["warren.>", "$JS.API.>"], subscribe: ["warren.>", "_INBOX.>"]
		}}] }`, file)).Start()

	url := "tls://ada:open%2C%20sesame@" + server.Addr
	if _, err := Join(Options{URL: "ws://node", beat: testBeat, NATS: url}); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Fatalf("a certificate from an unknown authority gave %v", err)
	}
	var log bytes.Buffer
	s, err := Join(Options{URL: "ws://node", beat: testBeat, NATS: url + "?ca=" + file, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	must(t, err)
	if s.Close(); !strings.Contains(log.String(), server.Addr) || strings.Contains(log.String(), "sesame") {
		t.Fatalf("it logged %q, want the server and no password", &log)
	}
	n := startNodes(t, Options{NATS: url + "?ca=" + file})[0]
	n.create("friday", snapshot("a"))
	n.free("friday")
	n.expect("friday", "a")
	must(t, n.Delete("friday"))
}

func TestAnotherFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	url := lone(t)
	s, err := Join(Options{URL: "ws://node", beat: testBeat, NATS: url})
	must(t, err)
	defer s.Close()
	config := s.directory.api.CachedInfo().Config
	config.Metadata[formatKey] = "2"
	_, err = s.directory.js.UpdateStream(t.Context(), config)
	must(t, err)
	if _, err := Join(Options{URL: "ws://node", beat: testBeat, NATS: url}); err == nil || !strings.Contains(err.Error(), `format "2"`) {
		t.Fatalf("got %v, want the format named", err)
	}
}

func TestAServerThatIsDownCostsNoReplica(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for elections")
	}
	t.Parallel()
	servers := natstest.NewCluster(t)
	first, err := Join(Options{URL: "ws://node", beat: testBeat, NATS: servers.URLs()}) // a new NATS cluster does nothing until all its servers have met
	must(t, err)
	must(t, first.directory.js.DeleteStream(t.Context(), first.directory.name))
	first.Close()
	servers[2].Kill()
	s, err := Join(Options{URL: "ws://node", beat: testBeat, NATS: servers.URLs()})
	must(t, err)
	defer s.Close()
	for _, st := range append(s.streams[:], s.directory) {
		if got := st.api.CachedInfo().Config.Replicas; got != replicas {
			t.Errorf("stream %s has %d replicas", st.name, got)
		}
	}
}

// These bytes are format 1, and every later release must read them.
func TestFormatOne(t *testing.T) {
	const key, stored = "caves/friday", `{"key":"Y2F2ZXMvZnJpZGF5","holder":"N","listing":"AQ==","batches":7,` +
		`"since":"2026-01-02T03:04:05Z","occupied":true,"damaged":true,"erasing":true}`
	at := placeOf(key)
	if at != (place{0, "warren.rooms.0.1ca73e475acea518579aa6b58e160bcd", "warren.directory.claims.1ca73e475acea518579aa6b58e160bcd"}) {
		t.Errorf("the room has moved to %v", at)
	}
	c := parseClaim(page.Message{Subject: at.claim, Data: []byte(stored)})
	if again, err := json.Marshal(c); err != nil || string(again) != stored || string(c.Key) != key || c.Batches != 7 {
		t.Errorf("the claim came back as %s, %v", again, err)
	}
	if got := withTerm(258, []byte("record")); string(got) != "\x02\x01\x00\x00\x00\x00\x00\x00record" {
		t.Errorf("a record is stored as %q", got)
	}
}

func FuzzWhatNATSHolds(f *testing.F) {
	subject := placeOf("caves/friday").claim
	f.Add([]byte(`{"key":"Y2F2ZXMvZnJpZGF5","holder":"N","listing":"AQ==","batches":7,"since":"2026-01-02T03:04:05Z"}`))
	f.Add([]byte(`{"node":"N","url":"ws://n","uptime":5,"rooms":1,"max_rooms":2,"connections":3}`))
	for data := range (record.Record{Flags: record.Snapshot, Life: 1, Number: 1}).Split(entries("a")) {
		f.Add(withTerm(1, data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, copied := parseClaim(page.Message{Subject: subject, Data: data}), newClaims()
		if c.exists() && string(c.Key) != "caves/friday" {
			t.Fatalf("the claim of room %q passed for another's", c.Key)
		}
		copied.put(subject, c)
		if copied.put(subject, claim{}); len(copied.bySubject)+len(copied.byHolder) > 0 {
			t.Fatal("an erased claim left something behind")
		}
		if b, ok := parseBeat(data); ok && b.Node == "" {
			t.Fatal("a beat passed that names no node")
		}
		p := record.Replay{Collect: true}
		if p.Add(1, withoutTerm(data)); p.Whole.Number > p.Closed {
			t.Fatal("more batches are whole than were closed")
		}
	})
}

func FuzzAddress(f *testing.F) {
	f.Add("nats://ada:sesame@one:4222, tls://two?ca=ca.pem&cert=c&key=k&creds=f")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := parseAddress(text); err == nil && strings.ContainsAny(a.servers, "@?") {
			t.Fatalf("%q would be logged", a.servers)
		}
	})
}
