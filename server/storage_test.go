package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io/fs"
	"log/slog"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren"
)

// patience bounds every wait. Only a failing test comes near it.
const patience = 45 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A sharedLog may be read while a server writes to it.
type sharedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *sharedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *sharedLog) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func tryJoin(t *testing.T, s *Server, o warren.JoinOptions) (*warren.Room, error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	room, err := warren.Join(ctx, s.URL(), castle, o)
	if err == nil {
		t.Cleanup(func() { _ = room.Leave() }) // the server may be gone
	}
	return room, err
}

func join(t *testing.T, s *Server, o warren.JoinOptions) *warren.Room {
	t.Helper()
	room, err := tryJoin(t, s, o)
	must(t, err)
	return room
}

// playUntil runs the rooms' frames until something has happened.
func playUntil(t *testing.T, what string, happened func() bool, rooms ...*warren.Room) {
	t.Helper()
	for frames, giveUp := time.Tick(time.Second/120), time.Now().Add(patience); !happened(); <-frames {
		if time.Now().After(giveUp) {
			t.Fatalf("still waiting until %s", what)
		}
		for _, r := range rooms {
			must(t, r.Update())
		}
	}
}

// commit waits until the edits are acknowledged.
func commit(t *testing.T, r *warren.Room, edits ...warren.Edit) {
	t.Helper()
	done := false
	must(t, r.Commit(func(err error) { must(t, err); done = true }, edits...))
	playUntil(t, "a commit is acknowledged", func() bool { return done }, r)
}

// leaveRoom has a member make a room, put something in it and leave.
func leaveRoom(t *testing.T, s *Server, o warren.JoinOptions) {
	t.Helper()
	r := join(t, s, o)
	commit(t, r, levels.Put(0, level{Seed: 7}))
	must(t, r.Leave())
}

func TestAnEmptyRoomIsKeptForItsTime(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, _ := start(t, Config{Data: dir})
	leaveRoom(t, s, warren.JoinOptions{Room: "friday"})
	must(t, s.Shutdown(t.Context()))

	s, _ = start(t, Config{Data: dir})
	r := join(t, s, warren.JoinOptions{Room: "friday", Existing: true})
	if got := levels.Get(r, 0).Seed; got != 7 {
		t.Errorf("the level's seed is %d, want 7", got)
	}
	must(t, errors.Join(r.Leave(), s.Shutdown(t.Context())))

	s, _ = start(t, Config{Data: dir, Keep: time.Nanosecond})
	if _, err := tryJoin(t, s, warren.JoinOptions{Room: "friday", Existing: true}); !errors.Is(err, warren.ErrNoRoom) {
		t.Errorf("after its time: %v, want ErrNoRoom", err)
	}
}

func TestOnlyOccupiedRoomsAreWoken(t *testing.T) {
	t.Parallel()
	dir, log := t.TempDir(), &sharedLog{}
	s, _ := start(t, Config{Data: dir})
	leaveRoom(t, s, warren.JoinOptions{Room: "friday"})
	join(t, s, warren.JoinOptions{Room: "saturday"})
	must(t, s.Shutdown(t.Context()))

	start(t, Config{Data: dir, Logger: log.logger()})
	if text := log.String(); !strings.Contains(text, `"room loaded" room=keep/saturday`) || strings.Contains(text, "friday") {
		t.Errorf("want saturday loaded, and not friday:\n%s", text)
	}
}

func TestWithoutDataRoomsAreKeptInMemory(t *testing.T) {
	t.Parallel()
	s, _ := start(t, Config{})
	leaveRoom(t, s, warren.JoinOptions{Room: "friday"})
	if got := levels.Get(join(t, s, warren.JoinOptions{Room: "friday", Existing: true}), 0).Seed; got != 7 {
		t.Errorf("the level's seed is %d, want 7", got)
	}
}

func TestARefusedDirectoryLeavesThePortFree(t *testing.T) {
	dir := t.TempDir()
	gone, host := start(t, Config{})
	start(t, Config{Data: dir})
	must(t, gone.Shutdown(t.Context()))
	if _, err := Start(Config{Listen: host, Data: dir}); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("a second server on the directory: %v", err)
	}
	start(t, Config{Listen: host})
}

func TestADamagedRoomIsRefusedAndLogged(t *testing.T) {
	t.Parallel()
	dir, log := t.TempDir(), &sharedLog{}
	s, _ := start(t, Config{Data: dir})
	leaveRoom(t, s, warren.JoinOptions{Room: "friday"})
	leaveRoom(t, s, warren.JoinOptions{Room: "sunday"})
	join(t, s, warren.JoinOptions{Room: "saturday"})
	must(t, s.Shutdown(t.Context()))
	file, err := os.ReadFile(filepath.Join(dir, "warren.db"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "warren.db"), regexp.MustCompile("keep/(fri|satur)day").ReplaceAllFunc(file, bytes.ToUpper), 0o600))

	s, _ = start(t, Config{Data: dir, Logger: log.logger()})
	for _, room := range []string{"friday", "saturday"} {
		if _, err := tryJoin(t, s, warren.JoinOptions{Room: room}); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("joining %s: %v", room, err)
		}
		if !regexp.MustCompile(`ERROR.*room=keep/` + room + `.*is damaged`).MatchString(log.String()) {
			t.Errorf("%s is not in the log:\n%s", room, log)
		}
	}
	if got := levels.Get(join(t, s, warren.JoinOptions{Room: "sunday"}), 0).Seed; got != 7 {
		t.Errorf("in the room that is whole, the level's seed is %d, want 7", got)
	}
}

// holds looks for text at every offset of a bit, in either order of bits.
func holds(data, text []byte) bool {
	for shift := range uint(8) {
		high, low := shifted(text, shift), reversed(shifted(reversed(text), shift))
		if bytes.Contains(data, high) || bytes.Contains(data, low) {
			return true
		}
	}
	return false
}

// shifted leaves out the first and last bytes, which text shares with its neighbours.
func shifted(text []byte, bits uint) []byte {
	n := new(big.Int).SetBytes(text)
	return n.Lsh(n, bits).FillBytes(make([]byte, len(text)+1))[1:len(text)]
}

func reversed(b []byte) []byte {
	b = slices.Clone(b)
	slices.Reverse(b)
	return b
}

func TestAPassphraseIsNowhereOnDisk(t *testing.T) {
	const passphrase, motto = "correct horse battery staple", "this is stored as it is"
	dir := t.TempDir()
	log := &sharedLog{}
	s, _ := start(t, Config{Data: dir, Logger: log.logger()})
	ada := join(t, s, warren.JoinOptions{Room: "friday", Passphrase: passphrase})
	join(t, s, warren.JoinOptions{Room: "friday", Passphrase: passphrase})
	commit(t, ada, levels.Put(0, level{Name: motto}))
	must(t, s.Shutdown(t.Context()))

	all := []byte(log.String())
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		file, err := os.ReadFile(path)
		all = append(all, file...)
		return err
	}))
	if !holds(all, []byte(motto)) {
		t.Fatal("the search cannot find even what is stored")
	}
	hash := sha256.Sum256([]byte(passphrase))
	for _, form := range []string{passphrase, string(hash[:]), hex.EncodeToString([]byte(passphrase)), base64.RawStdEncoding.EncodeToString([]byte(passphrase))} {
		if holds(all, []byte(form)) {
			t.Errorf("the directory or the log holds %q", form)
		}
	}
}

func TestOnlyAStoreInMemoryIsLimitedByMemory(t *testing.T) {
	t.Parallel()
	const gib = 1 << 30
	for want, c := range map[int64]Config{56 << 20: {}, 8 * gib: {Data: "rooms"}, 9 * gib: {Database: "postgres://db.test/warren", MaxStorage: 9 * gib}} {
		if c.MaxMemory = 512 << 20; c.divideMemory().storage != want {
			t.Errorf("with %+v the store may have %d bytes, want %d", c, c.divideMemory().storage, want)
		}
	}
}
