package server

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/need"
)

func TestAFullDiskIsNamedAndPasses(t *testing.T) {
	disk := t.TempDir()
	need.Present(t, "root, to mount a small disk", syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=1m"))
	t.Cleanup(func() { must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	log := &sharedLog{}
	s, _ := start(t, Config{Data: filepath.Join(disk, "data"), Logger: log.logger()})
	ada := join(t, s, warren.JoinOptions{Room: "friday"})
	ballast := filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}

	// What is left of the last page written takes a few commits more.
	var failure error
	acknowledged, waiting := 0, false
	for frames, giveUp := time.Tick(time.Millisecond), time.Now().Add(patience); failure == nil; <-frames {
		if !waiting {
			waiting = true
			must(t, ada.Commit(func(err error) {
				if waiting = false; err == nil {
					acknowledged++
				}
			}, levels.Put(0, level{Seed: uint64(acknowledged + 1)})))
		}
		if failure = ada.Update(); time.Now().After(giveUp) {
			t.Fatalf("%d commits were acknowledged on a full disk", acknowledged)
		}
	}
	_, refusal := tryJoin(t, s, warren.JoinOptions{Room: "saturday"})
	for who, told := range map[string]any{"the member": failure, "a joiner": refusal, "the operator": log} {
		if !strings.Contains(fmt.Sprint(told), "the disk is full") {
			t.Errorf("%s was told %v, want the cause", who, told)
		}
	}

	must(t, os.Remove(ballast))
	var again *warren.Room
	playUntil(t, "the room can be joined", func() bool {
		again, _ = tryJoin(t, s, warren.JoinOptions{Room: "friday", Ticket: ada.Ticket()})
		return again != nil
	})
	if got := levels.Get(again, 0).Seed; got != uint64(acknowledged) || again.Me() != ada.Me() {
		t.Fatalf("member %d is back as %d, and finds commit %d of %d", ada.Me(), again.Me(), got, acknowledged)
	}
	commit(t, again, levels.Put(1, level{Seed: 1}))
}
