package hosting

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/server/store"
)

// A vault is a server of one room at a time, with a clock to set, and a store that counts its reads.
type vault struct {
	stopped
	store.Memory
	t     *testing.T
	rooms *Rooms
	now   time.Duration
	opens int
}

func (v *vault) Now() time.Duration { return v.now }

func (v *vault) Open(room string) ([][]byte, error) {
	v.opens++
	return v.Memory.Open(room)
}

// newVault has the empty room "friday" stored, with the passphrase "mellon".
func newVault(t *testing.T) *vault {
	v := &vault{t: t}
	v.rooms = New(Config{Clock: v, Random: rand.NewChaCha8([32]byte{}), Store: v, HashRounds: 1, Limits: Limits{Rooms: 1}, Logger: strict{t: t}})
	v.visit("friday", "mellon")
	return v
}

func (v *vault) visitor(room, passphrase string) *host.Visitor {
	game, err := schema.Compile(schema.Game{Name: "caves"})
	if err != nil {
		v.t.Fatal(err)
	}
	return &host.Visitor{Hello: wire.Hello{Game: "caves", Room: room, Passphrase: passphrase}, Definitions: game}
}

func (v *vault) conn() *conn { return v.rooms.Accept(new(transcript)).(*conn) }

func (v *vault) join(room, passphrase string) error {
	return v.conn().visit(v.visitor(room, passphrase))
}

// visit joins a room, and leaves it empty.
func (v *vault) visit(room, passphrase string) {
	v.t.Helper()
	if err := errors.Join(v.join(room, passphrase), v.rooms.Dismiss(wire.Key("caves", room), "")); err != nil {
		v.t.Fatal(err)
	}
}

func (v *vault) refuses(passphrase, why string) {
	v.t.Helper()
	if err := v.join("friday", passphrase); !errors.Is(err, wire.ErrRefused) || !strings.Contains(err.Error(), why) {
		v.t.Fatalf("with %q: %v, want %q", passphrase, err, why)
	}
	if rooms, _ := v.rooms.Load(); rooms > 0 {
		v.t.Fatalf("%d rooms are in memory after a refusal", rooms)
	}
}

func TestRefusedGuessesSeldomLoadARoom(t *testing.T) {
	v := newVault(t)
	v.opens = 0
	for range 10 {
		v.refuses("", "needs a passphrase")
		v.refuses("friend", "not the passphrase")
	}
	v.refuses("mellon", "too many")
	v.now = lockTime - 1
	v.refuses("friend", "not the passphrase")
	if v.opens != 1 {
		t.Errorf("22 refusals read the room %d times, want once", v.opens)
	}
	v.now = lockTime
	if v.refuses("friend", "not the passphrase"); v.opens != 2 {
		t.Errorf("the room was read %d times; an old hash must not be trusted", v.opens)
	}
	v.visit("friday", "mellon")
}

func TestAPassphraseGoesWithItsRoom(t *testing.T) {
	v := newVault(t)
	v.refuses("friend", "not the passphrase")
	if err := v.rooms.Delete("caves/friday", ""); err != nil {
		t.Fatal(err)
	}
	v.visit("friday", "friend")
	v.visit("friday", "friend")
	v.refuses("mellon", "not the passphrase")
}

func TestAJoinerAtTheDoorCrowdsOutNoRoom(t *testing.T) {
	v := newVault(t)
	friday, err := v.rooms.enter("caves/friday", 1)
	if err != nil {
		t.Fatal(err)
	}
	if err := v.join("saturday", ""); err != nil {
		t.Fatalf("while a joiner waits to have its passphrase checked: %v", err)
	}
	if err := v.conn().approach(friday, v.visitor("friday", "mellon")); !errors.Is(err, errCrowded) {
		t.Fatalf("that joiner, with the last place gone: %v", err)
	}
	if err := v.rooms.Dismiss("caves/saturday", ""); err != nil {
		t.Fatal(err)
	}
	v.visit("friday", "mellon")
}
