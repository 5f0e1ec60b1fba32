package format1

import (
	"bytes"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/store/db"
)

// refused reports whether a release of format 1 would say that a newer one wrote the directory.
func refused(t *testing.T, dir string) bool {
	t.Helper()
	var newer slot
	for _, name := range witnessNames {
		var b [slotSize]byte
		copy(b[:], contents(t, dir)[name])
		if s := parseSlot(&b); s.version > newer.version {
			newer = s
		}
	}
	return newer.life > format
}

// finish migrates a directory, and checks all that must then hold.
func finish(t *testing.T, dir string, o *oldStore, aside string) {
	t.Helper()
	must(t, Migrate(dir, quiet))
	if Pending(dir) || !refused(t, dir) {
		t.Fatalf("pending: %v; refused by the earlier release: %v", Pending(dir), refused(t, dir))
	}
	if !maps.Equal(contents(t, filepath.Join(dir, aside)), contents(t, o.save(t, t.TempDir()))) {
		t.Errorf("%s is not the old directory", aside)
	}
	o.want.areStored(t, openDatabase(t, dir))
}

func TestADirectoryMigratesOnce(t *testing.T) {
	o := played()
	dir := o.save(t, t.TempDir())
	put(t, dir, "secrets/console", []byte("key"))
	var log bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&log, nil))
	must(t, Migrate(dir, logger))
	if !strings.Contains(log.String(), "rooms=2 damaged=0") || !strings.Contains(log.String(), filepath.Join(dir, asideName)) {
		t.Errorf("the log does not say what was done:\n%s", &log)
	}

	log.Reset()
	before := contents(t, dir)
	must(t, Migrate(dir, logger))
	if log.Len() > 0 || !maps.Equal(contents(t, dir), before) || before["secrets/console"] != "key" {
		t.Errorf("a second start changed the directory, or the first moved its secrets:\n%s", &log)
	}
	finish(t, dir, o, asideName)
}

func TestAFreshDirectoryIsRefusedByTheEarlierRelease(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "witness.a", nil) // as a kill at its first start left it
	must(t, Migrate(dir, quiet))
	must(t, os.Remove(filepath.Join(dir, "witness.b")))
	if Pending(dir) || !refused(t, dir) || len(contents(t, dir)) != 1 {
		t.Errorf("pending: %v; refused: %v; %d files", Pending(dir), refused(t, dir), len(contents(t, dir)))
	}
}

func TestAKillAfterAnyStepLosesNothing(t *testing.T) {
	t.Parallel()
	for done, total := 0, 0; done <= total; done++ {
		o := played()
		dir := o.save(t, t.TempDir())
		before := contents(t, dir)
		m := &migration{dir: dir, work: filepath.Join(dir, workName), logger: quiet}
		steps, err := m.plan()
		must(t, err)
		total = len(steps)
		for _, step := range steps[:done] {
			must(t, step())
		}

		if Pending(dir) != (done < total) {
			t.Fatalf("after %d of %d steps, pending is %v", done, total, Pending(dir))
		} else if done < total {
			o.want.areRead(t, dir)
		}
		if !refused(t, dir) { // so the earlier release may be started again, and played on
			after := contents(t, dir)
			maps.DeleteFunc(after, func(name, _ string) bool { return strings.HasPrefix(name, workName) })
			if !maps.Equal(after, before) {
				t.Fatalf("after %d steps, the earlier release would open files that have changed", done)
			}
			o.append(cave, 0, "played meanwhile")
			o.remove(tower)
			o.save(t, dir)
		}
		finish(t, dir, o, asideName)
	}
}

func TestAKillWithinAStepLosesNothing(t *testing.T) {
	o := played()
	dir := o.save(t, t.TempDir())
	put(t, db.File(filepath.Join(dir, workName)), "", []byte("half a database"))
	put(t, dir, workName+"/witness.a", o.witness()[:100])
	m := &migration{dir: dir, work: filepath.Join(dir, workName), logger: quiet}
	steps, err := m.plan()
	must(t, err)
	for i := 0; !refused(t, dir); i++ {
		must(t, steps[i]())
	}
	put(t, dir, "witness.a", append(marker(), o.witness()[slotSize:]...)) // marked, and not yet cut short
	finish(t, dir, o, asideName)
}

func TestADamagedRoomIsRefusedUntilItIsSalvaged(t *testing.T) {
	o := played()
	o.block[bytes.Index(o.block, []byte("gold"))]++
	dir := o.save(t, t.TempDir())
	var log bytes.Buffer
	must(t, Migrate(dir, slog.New(slog.NewTextHandler(&log, nil))))
	if !strings.Contains(log.String(), "room="+cave) {
		t.Errorf("the log does not name the room:\n%s", &log)
	}
	s := openDatabase(t, dir)
	if _, err := s.Open(cave); !errors.Is(err, journal.ErrDamaged) || !strings.Contains(err.Error(), "up to batch 3") {
		t.Fatalf("opening it: %v", err)
	}
	must(t, s.Salvage(cave, noMembers))
	journals{cave: o.want[cave][:2], tower: o.want[tower]}.areStored(t, s)
}

func TestGoingBackAndUpgradingAgain(t *testing.T) {
	o := played()
	dir := o.save(t, t.TempDir())
	must(t, Migrate(dir, quiet))
	moveBack := func(name string) { must(t, os.Rename(filepath.Join(dir, asideName, name), filepath.Join(dir, name))) }
	wantRefusal := func(words string) {
		t.Helper()
		before := contents(t, dir)
		if err := Migrate(dir, quiet); err == nil || !strings.Contains(err.Error(), words) || !maps.Equal(contents(t, dir), before) {
			t.Fatalf("got %v, want %q and no change", err, words)
		}
	}
	moveBack(streamsName)
	wantRefusal("it has both")
	must(t, os.Remove(db.File(dir)))
	wantRefusal("has lost warren.db")
	moveBack("witness.a")
	moveBack("witness.b")
	if refused(t, dir) {
		t.Fatal("the earlier release refuses its own files")
	}
	o.append(cave, 0, "played meanwhile")
	finish(t, o.save(t, dir), o, asideName+".2")
}

func TestANewerDirectoryIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "witness.a", slot{kind: kindHead, version: 1, life: successor + 1, number: 1}.bytes())
	before := contents(t, dir)
	if err := Migrate(dir, quiet); err == nil || !strings.Contains(err.Error(), "a newer release") || !maps.Equal(contents(t, dir), before) {
		t.Errorf("got %v, want a refusal and no change", err)
	}
}
