//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/server/store/db"
)

func TestTheDefaultDataDirectory(t *testing.T) {
	for _, c := range []struct {
		system string
		env    map[string]string
		want   string // the directory, or a part of the error
	}{
		{"linux", map[string]string{"HOME": "/home/ada"}, "/home/ada/.local/share/warren"},
		{"linux", map[string]string{"HOME": "/home/ada", "XDG_DATA_HOME": "/big"}, "/big/warren"},
		{"linux", map[string]string{"HOME": "/home/ada", "XDG_DATA_HOME": "here"}, "/home/ada/.local/share/warren"},
		{"darwin", map[string]string{"HOME": "/Users/ada"}, "/Users/ada/Library/Application Support/warren"},
		{"windows", map[string]string{"LocalAppData": "C:/Local"}, "C:/Local/warren"},
		{"linux", nil, "pass --data"},
	} {
		got, err := defaultDataDir(c.system, func(name string) string { return c.env[name] })
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s with %v: %q, %v; want %q", c.system, c.env, got, err, c.want)
		}
	}
}

// wantSaid runs the command, and looks for a text in all that it prints.
func wantSaid(t *testing.T, succeeds bool, want string, args ...string) {
	t.Helper()
	stdout, stderr, err := finish(t, args...)
	if (err == nil) != succeeds || !strings.Contains(stdout+stderr, want) {
		t.Fatalf("warren %q: %v, printed %q and %q; want %q", args, err, stdout, stderr, want)
	}
}

func TestOneServerHasADirectoryAtATime(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	want := strconv.Quote(d.dir) + ": another process is using it"
	wantSaid(t, false, want, "serve", "--listen=127.0.0.1:0", "--data", d.dir)
	commit(t, join(t, d.url, warren.Hub), totals.Put(0, tally{1}))
}

func TestABackupIsTakenWhileTheServerRuns(t *testing.T) {
	t.Parallel()
	d, file := deploy(t), filepath.Join(t.TempDir(), "my backup")
	ada := join(t, d.url, warren.Hub)
	commit(t, ada, totals.Put(0, tally{1}))
	wantSaid(t, true, `"caves/friday"  occupied  yes`, "data", "list", "--data", d.dir)
	wantSaid(t, true, "rooms: 1, damaged: 0", "data", "backup", file, "--data", d.dir)
	commit(t, ada, totals.Put(0, tally{2}))
	wantSaid(t, false, "another process is using it", "data", "restore", file, "--data", d.dir)
	d.stop(syscall.SIGTERM)
	wantSaid(t, false, "only into an empty one", "data", "restore", file, "--data", d.dir)

	must(t, os.RemoveAll(d.dir))
	wantSaid(t, false, "no server has kept rooms there", "data", "check", "--data", d.dir)
	wantSaid(t, false, "not a whole backup", "data", "restore", os.Args[0], "--data", d.dir)
	wantSaid(t, true, "rooms: 1, damaged: 0", "data", "restore", file, "--data", d.dir)
	d.start()
	if got := totals.Get(join(t, d.url, warren.Hub), 0).Count; got != 1 {
		t.Errorf("the restored room has a total of %d, want 1", got)
	}
}

func TestAnOperatorMendsADamagedRoom(t *testing.T) {
	t.Parallel()
	const name = "fri\"day\n"
	d := deploy(t)
	enter := func() (*warren.Room, error) {
		return warren.Join(patient(t), d.url, game, warren.JoinOptions{Room: name})
	}
	ada, err := enter()
	must(t, err)
	commit(t, ada, totals.Put(0, tally{7}))
	must(t, ada.Leave())
	bo := join(t, d.url, warren.Hub)
	commit(t, bo, totals.Put(0, tally{1}))
	must(t, bo.Leave())
	d.stop(syscall.SIGTERM)
	wantSaid(t, true, "rooms: 2, damaged: 0", "data", "check", "--data", d.dir)
	store, err := db.Open(db.File(d.dir), db.Options{})
	must(t, err)
	_, err = store.SQL().Exec(`DELETE FROM warren_chunks WHERE room = (SELECT id FROM warren_rooms WHERE name = $1);
		UPDATE warren_rooms SET sum = 0 WHERE name <> $1`, []byte("caves/"+name))
	must(t, errors.Join(err, store.Close()))

	d.start()
	if _, err := enter(); err == nil || errors.Is(err, warren.ErrNoRoom) || !strings.Contains(err.Error(), strconv.Quote(name)) || !strings.Contains(err.Error(), "is damaged") {
		t.Fatalf("joining the damaged room: %v, want its name and the cause", err)
	}
	wantSaid(t, false, `room "caves/fri\"day\n" is damaged: its snapshot is lost; it can only be dropped`, "data", "check", "--data", d.dir)
	wantSaid(t, false, "can only be dropped", "data", "salvage", "--all", "--data", d.dir)
	wantSaid(t, false, `"monday" cannot be dropped: there is no such room`, "data", "drop", "monday", "--data", d.dir)
	wantSaid(t, true, "is gone", "data", "drop", strconv.Quote("caves/"+name), "--data", d.dir)
	wantSaid(t, true, "rooms: 1, damaged: 0", "data", "check", "--data", d.dir)

	if got := totals.Get(join(t, d.url, warren.Hub), 0).Count; got != 1 {
		t.Errorf("the salvaged room has a total of %d, want 1", got)
	}
	anew, err := enter()
	must(t, err)
	must(t, anew.Leave())
}
