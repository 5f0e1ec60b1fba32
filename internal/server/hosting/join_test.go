package hosting

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/server/store"
)

// stopped is a clock that stands still, and its timers.
type stopped struct{}

func (stopped) Now() time.Duration         { return 0 }
func (stopped) NewTimer(func()) path.Timer { return stopped{} }
func (stopped) Reset(time.Duration) bool   { return false }
func (stopped) Stop() bool                 { return false }

// A transcript is a stream that keeps the types of its frames.
type transcript struct {
	types  []byte
	closed bool
}

func (s *transcript) Send(frame []byte) { s.types = append(s.types, frame[0]) }
func (s *transcript) Close()            { s.closed = true }

// strict is a log in which any error fails the test.
type strict struct {
	silence
	t *testing.T
}

func (l strict) Error(msg string, args ...any) { l.t.Error(msg, args) }

func FuzzFirstFrames(f *testing.F) {
	game, err := schema.Compile(schema.Game{Name: "caves"})
	if err != nil {
		f.Fatal(err)
	}
	labels := wire.Labels{{Key: "mode", Value: "coop"}}
	named := wire.Hello{Game: "caves", Room: "friday", Schema: game.Marshal(), Labels: labels, Passphrase: "mellon"}
	quick := wire.Hello{Game: "caves", Schema: game.Marshal(), Labels: labels, Auth: "ada", Settings: wire.Settings{Moderated: true}}
	query := wire.Query{Game: "caves", Version: game.Fingerprint(), Limit: 5}
	f.Add(named.Marshal(), query.Marshal())
	f.Add(quick.Marshal(), quick.Marshal())
	f.Add(named.Marshal(), (&wire.Hello{Game: "caves", Room: "friday", Member: 1, Picked: true, Labels: labels}).Marshal())

	f.Fuzz(func(t *testing.T, first, second []byte) {
		rs := New(Config{
			Clock: stopped{}, Random: rand.NewChaCha8([32]byte{}), Store: new(store.Memory), HashRounds: 1, Logger: strict{t: t},
			Authorize: func(_, _, auth string) (Grant, error) { return Grant{Subject: auth}, nil },
		})
		for _, frame := range [][]byte{first, second} {
			s := new(transcript)
			rs.Accept(s).FromStream(frame)
			seated := slices.Contains(s.types, wire.FrameWelcome) || slices.Contains(s.types, wire.FrameKnocking)
			if len(s.types) == 0 || seated == s.closed {
				t.Fatalf("answered with frames of types % x; closed: %v", s.types, s.closed)
			}
		}
		select {
		case <-rs.Close():
		default:
			t.Fatal("a room is left after Close")
		}
	})
}

func TestOnlySoManyWaitForAHash(t *testing.T) {
	rs := New(Config{Clock: stopped{}})
	rs.hashing.waiting.Store(int64(maxHashing * cap(rs.hashing.turns)))
	if _, err := rs.hashPassphrase("mellon", [16]byte{}); !errors.Is(err, journal.ErrUnavailable) {
		t.Errorf("with the queue full: %v, want the joiner to try again", err)
	}
	if _, err := rs.hashPassphrase("", [16]byte{}); err != nil {
		t.Errorf("with no passphrase: %v", err)
	}
}
