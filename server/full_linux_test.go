package server

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/warren/warren"
)

func TestCommitsWaitOutAFullDisk(t *testing.T) {
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=1m"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("mounting a small disk needs root: ", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	log := &sharedLog{}
	config := Config{Data: filepath.Join(disk, "data"), Logger: log.logger()}
	s, _ := start(t, config)
	ada := join(t, s, warren.JoinOptions{Room: "friday"})
	ballast := filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}

	const commits = 200 // more than is left of the last page written
	acknowledged := 0
	for i := range commits {
		must(t, ada.Commit(func(err error) { must(t, err); acknowledged++ },
			levels.Change(i, func(l *level) error { l.Seed, l.Name = l.Seed+1, strings.Repeat("x", 40); return nil })))
	}
	playUntil(t, "the log names the cause", func() bool { return strings.Contains(log.String(), "the disk is full") }, ada)
	if acknowledged == commits {
		t.Fatal("every commit was acknowledged on a full disk")
	}
	if _, err := tryJoin(t, s, warren.JoinOptions{Room: "saturday"}); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("making a room: %v, want the cause", err)
	}

	must(t, os.Remove(ballast))
	playUntil(t, "the commits go through", func() bool { return acknowledged == commits }, ada)
	must(t, s.Shutdown(t.Context()))
	s, _ = start(t, config)
	bo := join(t, s, warren.JoinOptions{Room: "friday"})
	for i := range commits {
		if got := levels.Get(bo, i).Seed; got != 1 {
			t.Fatalf("commit %d was applied %d times", i, got)
		}
	}
}
