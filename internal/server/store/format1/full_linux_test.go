package format1

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"syscall"
	"testing"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/lab/need"
)

func TestAFullDiskChangesNothing(t *testing.T) {
	t.Parallel()
	const page = 4096
	o := played()
	o.append(cave, 0, strings.Repeat("gold", 10_000))
	dir := t.TempDir()
	need.Present(t, "root, to mount a small disk", syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=4m"))
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	resize := func(size uint64) {
		must(t, syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_REMOUNT, fmt.Sprint("size=", size)))
	}
	before := contents(t, o.save(t, dir))
	var disk syscall.Statfs_t
	must(t, syscall.Statfs(dir, &disk))

	// The disk grows by a page at a time, so that each write has its turn to fail.
	for free := uint64(0); ; free += page {
		resize((disk.Blocks-disk.Bfree)*uint64(disk.Bsize) + free)
		err := Migrate(dir, quiet)
		if err == nil && free > 0 {
			break
		}
		if !errors.Is(err, journal.ErrFull) || !maps.Equal(contents(t, dir), before) || free > 2<<20 {
			t.Fatalf("with %d bytes free: %v, want ErrFull and no change", free, err)
		}
	}
	resize(4 << 20)
	finish(t, dir, o, asideName)
}
