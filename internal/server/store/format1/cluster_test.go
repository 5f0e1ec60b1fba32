package format1

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/store/db"
	"github.com/warren/warren/internal/server/store/format1/oldcluster"
)

func emptyStreams() []oldcluster.Stream {
	define := func(name, subjects string) oldcluster.Stream {
		return oldcluster.Stream{Config: jetstream.StreamConfig{Name: name, Subjects: []string{subjects}, Metadata: map[string]string{"warren.format": "1"}}}
	}
	streams := []oldcluster.Stream{define(directoryStream, "warren.directory.>")}
	streams[0].Config.MaxMsgsPerSubject = 1
	for i := range streamCount {
		name, prefix := roomsStream(i)
		streams = append(streams, define(name, prefix+"*"))
	}
	return streams
}

// An oldNode writes to a cluster's streams.
type oldNode struct {
	*oldcluster.Server
	t *testing.T
}

func startCluster(t *testing.T) oldNode { return oldNode{oldcluster.Start(t, "", emptyStreams()), t} }

func (n oldNode) publish(subject string, data []byte) {
	_, err := n.JetStream.Publish(n.t.Context(), subject, data)
	must(n.t, err)
}

func (n oldNode) write(room string, records ...[]byte) {
	stream, hash := placeOf(room)
	_, prefix := roomsStream(stream)
	for _, r := range records {
		n.publish(prefix+hash, append(make([]byte, termSize), r...))
	}
}

func (n oldNode) claim(room string, c claim) {
	c.Key = []byte(room)
	data, err := json.Marshal(c)
	must(n.t, err)
	_, hash := placeOf(room)
	n.publish(claimPrefix+hash, data)
}

func (n oldNode) open(logger *slog.Logger) *Cluster {
	c, err := OpenCluster(n.t.Context(), "nats://"+n.Addr, 0, logger)
	must(n.t, err)
	n.t.Cleanup(c.Close)
	return c
}

func (n oldNode) states() (all []jetstream.StreamState) {
	for _, s := range emptyStreams() {
		found, err := n.JetStream.Stream(n.t.Context(), s.Config.Name)
		must(n.t, err)
		all = append(all, found.CachedInfo().State)
	}
	return all
}

func TestAClustersRoomsComeOver(t *testing.T) {
	n := startCluster(t)
	whole := func(room string, life uint64) {
		n.write(room, records(room, life, 1, flagSnapshot, "charter", "a state of several chunks")...)
		n.write(room, records(room, life, 2, 0)...) // a new holder's fence
		n.write(room, records(room, life, 3, 0, "gold")...)
	}
	state := []string{"charter", "a state of several chunks", "gold"}
	for _, room := range []string{"g/whole", "g/unclaimed", "g/interrupted", "g/erasing", "g/short", "g/gap", "g/garbled", "g/reborn"} {
		whole(room, 1)
	}
	n.claim("g/whole", claim{Batches: 1})
	n.write("g/interrupted", records("g/interrupted", 1, 4, 0, "a batch that is never closed")[0])
	n.claim("g/erasing", claim{Batches: 3, Erasing: true})
	n.claim("g/short", claim{Batches: 4})
	n.write("g/gap", records("g/gap", 1, 5, 0, "late")...)
	n.write("g/garbled", []byte("no record"))
	n.write("g/reborn", records("g/reborn", 9, 1, flagSnapshot, "new")...)
	n.claim("g/lost", claim{Batches: 1})
	n.claim("g/visited", claim{})
	n.write("g/visited", records("g/visited", 1, 1, flagSnapshot|flagVacant)...)
	n.write("g/nameless", []byte("no record"))
	before := fmt.Sprint(n.states())

	s := openDatabase(t, t.TempDir())
	if tally, err := n.open(quiet).CopyTo(t.Context(), s); err != nil || tally != (Tally{Copied: 9, Damaged: 5}) {
		t.Fatalf("got %+v, %v", tally, err)
	}
	if after := fmt.Sprint(n.states()); after != before {
		t.Errorf("the streams were %s, and are %s", before, after)
	}
	_, hash := placeOf("g/nameless")
	for room, salvage := range map[string]bool{"g/short": true, "g/gap": true, "g/garbled": true, "g/lost": false, "unknown/" + hash: false} {
		if _, err := s.Open(room); !errors.Is(err, journal.ErrDamaged) {
			t.Errorf("opening %q: %v, want ErrDamaged", room, err)
		}
		if salvage {
			must(t, s.Salvage(room, noMembers))
		} else {
			must(t, s.Delete(room))
		}
	}
	journals{
		"g/whole": state, "g/unclaimed": state, "g/interrupted": state, "g/reborn": {"new"},
		"g/short": state, "g/gap": state, "g/garbled": state,
	}.areStored(t, s)
}

func TestASecondRunAddsOnlyWhatIsMissing(t *testing.T) {
	n := startCluster(t)
	n.write(cave, records(cave, 1, 1, flagSnapshot, "cave")...)
	n.write(tower, records(tower, 1, 1, flagSnapshot, "tower")...)
	n.claim(tower, claim{Batches: 2}) // so it is damaged
	s, err := db.Open(db.File(t.TempDir()), db.Options{Now: func() time.Time { return noon.Add(time.Hour) }})
	must(t, err)
	defer func() { must(t, s.Close()) }()
	_, err = n.open(quiet).CopyTo(t.Context(), s)
	must(t, err)

	_, err = s.Open(cave)
	must(t, err)
	done := make(chan error, 1)
	s.Append(cave, journal.Batch{Entries: [][]byte{[]byte("played since")}}, func(err error) { done <- err })
	must(t, <-done)
	s.Release(cave)
	n.write(crypt, records(crypt, 1, 1, flagSnapshot, "crypt")...)
	var log bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&log, nil))
	if tally, err := n.open(logger).CopyTo(t.Context(), s); err != nil || tally != (Tally{Copied: 1, Present: 2}) || !strings.Contains(log.String(), "room="+cave) {
		t.Fatalf("got %+v, %v\n%s", tally, err, &log)
	}
	must(t, s.Salvage(tower, noMembers))
	want := journals{cave: {"cave", "played since"}, tower: {"tower"}, crypt: {"crypt"}}
	want.areStored(t, s)

	n.write(crypt, records(crypt, 1, 2, 0, "the old nodes ran again")...)
	if _, err := n.open(logger).CopyTo(t.Context(), s); err == nil || !strings.Contains(err.Error(), "later states") || !strings.Contains(log.String(), "room="+crypt) {
		t.Errorf("with a later state in NATS: %v\n%s", err, &log)
	}
	want.areStored(t, s)
}

func TestALiveNodeIsRefused(t *testing.T) {
	n := startCluster(t)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	beating := make(chan error)
	go func() {
		for beats := time.Tick(time.Millisecond); ctx.Err() == nil; <-beats {
			_ = n.JetStream.Conn().Publish("warren.directory.nodes.n1", []byte("{}")) // if it fails, so does the test
		}
		close(beating)
	}()
	_, err := OpenCluster(ctx, "nats://"+n.Addr, time.Minute, quiet)
	stop()
	if <-beating; !errors.Is(err, errAlive) {
		t.Errorf("got %v", err)
	}
}

func TestANodeThatWakesMeanwhileIsNoticed(t *testing.T) {
	n := startCluster(t)
	c := n.open(quiet)
	n.write(cave, records(cave, 1, 1, flagSnapshot, "cave")...)
	if _, err := c.CopyTo(t.Context(), openDatabase(t, t.TempDir())); !errors.Is(err, errAlive) {
		t.Errorf("got %v", err)
	}
}

func TestALeaderThatIsCutOffIsNotBelieved(t *testing.T) {
	recent, silent, behind := &jetstream.PeerInfo{Current: true}, &jetstream.PeerInfo{Current: true, Active: Silence}, &jetstream.PeerInfo{}
	for _, c := range []struct {
		cluster jetstream.ClusterInfo
		want    bool
	}{
		{jetstream.ClusterInfo{Leader: "a", Replicas: []*jetstream.PeerInfo{recent, silent}}, true},
		{jetstream.ClusterInfo{Leader: "a", Replicas: []*jetstream.PeerInfo{silent, behind}}, false},
		{jetstream.ClusterInfo{Replicas: []*jetstream.PeerInfo{recent, recent}}, false},
	} {
		if got := hasQuorum(&jetstream.StreamInfo{Config: jetstream.StreamConfig{Replicas: 3}, Cluster: &c.cluster}); got != c.want {
			t.Errorf("%+v: %v", c.cluster, got)
		}
	}
}

func TestCredentialsAreUsedAndNeverShown(t *testing.T) {
	dir := t.TempDir()
	web := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	must(t, err)
	put(t, dir, "cert", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}))
	put(t, dir, "key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	certFile, keyFile := filepath.Join(dir, "cert"), filepath.Join(dir, "key")

	password := oldcluster.Start(t, `authorization { user: ada, password: "sesame/1" }`, emptyStreams(), nats.UserInfo("ada", "sesame/1")).Addr
	token := oldcluster.Start(t, `authorization { token: sesame }`, emptyStreams(), nats.Token("sesame")).Addr
	secure := oldcluster.Start(t, fmt.Sprintf("tls { cert_file: %q, key_file: %q }", certFile, keyFile), emptyStreams()).Addr
	newer := emptyStreams()
	newer[2].Config.Metadata["warren.format"] = "7"
	for urls, want := range map[string]string{
		"nats://ada:sesame%2F1@" + password + ", nats://" + password:                    "",
		"nats://sesame@" + token:                                                        "",
		"tls://" + secure + "?ca=" + certFile:                                           "",
		"tls://" + secure + "?ca=" + certFile + "&cert=" + certFile + "&key=" + keyFile: "",
		"tls://" + secure:                                   "certificate",
		"tls://" + secure + "?cert=" + certFile:             "cert and key together",
		"nats://" + token + "?creds=" + dir + "/nats.creds": "nats.creds",
		"nats://" + token + "?password=sesame":              "may come only",
		"nats://ada:sesame@" + password:                     "Authorization",
		"nats://ada:sesame/1@" + password:                   "percent-encode",
		"nats://" + oldcluster.Start(t, "", nil).Addr:       "no stream WARREN_DIRECTORY",
		"nats://" + oldcluster.Start(t, "", newer).Addr:     `has format "7"`,
	} {
		c, err := OpenCluster(t.Context(), urls, 0, quiet)
		if err == nil {
			c.Close()
		}
		if text := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(text, want) || strings.Contains(text, "sesame") {
			t.Errorf("%s: got %v, want %q and no password", urls, err, want)
		}
	}
}

func FuzzClusterMessages(f *testing.F) {
	f.Add(slices.Concat(make([]byte, termSize), records(cave, 1, 1, flagSnapshot, "cave")[0]), []byte(`{"key":"Zy8x","batches":2}`))
	f.Fuzz(func(t *testing.T, record, claimed []byte) {
		_, hash := placeOf("g/1")
		c := parseClaim(claimed, hash)
		if c.Key != nil && string(c.Key) != "g/1" {
			t.Fatalf("took the claim of %q", c.Key)
		}
		var j clusterJournal
		j.add(record)
		if room := j.room(c.Batches); room.Damage == "" && j.replay.whole < c.Batches {
			t.Fatalf("whole up to %d of %d, and not damaged", j.replay.whole, c.Batches)
		}
	})
}

func FuzzAddress(f *testing.F) {
	f.Add("nats://ada:sesame@host:4222,tls://host?ca=ca.pem")
	f.Fuzz(func(t *testing.T, urls string) {
		if a, err := parseAddress(urls); err == nil && strings.Contains(a.servers, "@") {
			t.Fatalf("the servers %q have credentials", a.servers)
		}
	})
}
