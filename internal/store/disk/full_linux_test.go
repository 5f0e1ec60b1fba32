package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/record"
)

// fillUp appends to a room until that fails, and returns the error. The room is left released.
func fillUp(t *testing.T, s *Store, want model, room string, size int) error {
	t.Helper()
	_, err := s.Open(room)
	must(t, err)
	defer s.Release(room)
	for n := range uint64(10_000) {
		entry := noise(n, size)
		if err := appendTo(s, room, batch(entry)); err != nil {
			return err
		}
		want[room] = append(want[room], entry)
	}
	t.Fatal("the disk never filled")
	return nil
}

func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=8m"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("mounting a small disk needs root: ", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// takeAllSpace returns a function that gives it back.
func takeAllSpace(t *testing.T, disk string, except int64) (free func()) {
	t.Helper()
	ballast := filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 9<<20), fileMode); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	must(t, os.Truncate(ballast, files(t, disk)["ballast"]-except))
	return func() { must(t, os.Remove(ballast)) }
}

func TestAFullDiskLosesNothingAndPasses(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1000, record.ChunkSize + 1000} {
		disk, want, c := smallDisk(t), model{}, &clock{}
		dir := filepath.Join(disk, "data")
		s := open(t, dir, Options{Now: c.now})
		want.visit(t, s, "friday", snapshot([]byte("a")))
		_, err := s.Open("bystander")
		must(t, err)
		must(t, appendTo(s, "bystander", snapshot([]byte("b"))))

		free := takeAllSpace(t, disk, int64(size/1000*4096))
		for range 3 {
			c.pass(restartPause)
			err := fillUp(t, s, want, "friday", size)
			if !errors.Is(err, journal.ErrFull) || !strings.Contains(err.Error(), `"friday"`) || strings.Contains(err.Error(), dir) {
				t.Fatalf("got %v, want ErrFull with the room's name and no path", err)
			}
		}
		free()

		c.pass(restartPause)
		must(t, appendTo(s, "bystander", batch([]byte("c"))))
		s.Release("bystander")
		want["bystander"] = [][]byte{[]byte("b"), []byte("c")}
		want.visit(t, s, "friday", batch(noise(1, size)))
		must(t, s.Close())
		want.check(t, open(t, dir, Options{}))
	}
}

func TestStartingOnAFullDisk(t *testing.T) {
	t.Parallel()
	disk, want, c := smallDisk(t), model{}, &clock{}
	dir := filepath.Join(disk, "data")
	for except := int64(0); except < 40<<10; except += 4096 { // so that each step of creation fails in turn
		free := takeAllSpace(t, disk, except)
		if _, err := Open(dir, Options{}); !errors.Is(err, journal.ErrFull) {
			t.Fatalf("creating a store in %d bytes: %v, want ErrFull", except, err)
		}
		free()
		s := open(t, dir, Options{})
		model{"friday": nil}.check(t, s)
		must(t, errors.Join(s.Close(), os.RemoveAll(dir)))
	}

	s := open(t, dir, Options{})
	for room := range growth { // so that the next needs a larger witness
		want.visit(t, s, fmt.Sprint(room), snapshot([]byte("a")))
	}
	must(t, s.Close())
	s = open(t, dir, Options{})
	free := takeAllSpace(t, disk, 0)
	must(t, s.Close())

	s = open(t, dir, Options{Now: c.now})
	want.check(t, s)
	_, err := s.Open("new")
	must(t, err)
	if err := appendTo(s, "new", snapshot([]byte("b"))); !errors.Is(err, journal.ErrFull) {
		t.Fatalf("creating a room: %v, want ErrFull", err)
	}
	s.Release("new")
	free()
	c.pass(restartPause)
	want.visit(t, s, "new", snapshot([]byte("b")))
	must(t, s.Close())
	want.check(t, open(t, dir, Options{}))
}

// A limit on the size of files fails a write as a full disk does, and needs no root.
// It holds for the whole process, so this test runs alone.
func TestAFailedWriteLosesNothingAndPasses(t *testing.T) {
	dir, want, c := t.TempDir(), model{}, &clock{}
	s := open(t, dir, Options{Now: c.now})
	want.visit(t, s, "friday", snapshot([]byte("a")))

	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	lift := func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }
	defer lift()
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2 << 20, Max: usual.Max}))
	err := fillUp(t, s, want, "friday", 100<<10)
	lift()
	if !strings.Contains(err.Error(), syscall.EFBIG.Error()) {
		t.Fatalf("got %v, want the cause", err)
	}

	c.pass(restartPause)
	want.visit(t, s, "friday", batch(noise(1, 100<<10)))
	must(t, s.Close())
	want.check(t, open(t, dir, Options{}))
}
