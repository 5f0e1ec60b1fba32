package disk

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/record"
)

const (
	crashDir   = "WARREN_TEST_CRASH_DIR"
	crashRooms = 6
)

// nthBatch has one entry, which begins with n. Some are snapshots, and some take several chunks.
func nthBatch(n uint64) journal.Batch {
	size := 50
	if n%7 == 0 {
		size = 2 * record.ChunkSize
	}
	return journal.Batch{Entries: [][]byte{append(order.AppendUint64(nil, n), noise(n, size)...)}, Snapshot: n%5 == 1}
}

// openCounted opens a room of nthBatches, and returns the number of the last.
func openCounted(t *testing.T, s *Store, room int) (n uint64) {
	entries, err := s.Open(fmt.Sprint(room))
	must(t, err)
	for i, entry := range entries {
		if n++; i == 0 {
			n = order.Uint64(entry)
		}
		if b := nthBatch(n); !same(b.Entries, [][]byte{entry}) || b.Snapshot != (i == 0) {
			t.Fatalf("entry %d of room %d is not batch %d", i, room, n)
		}
	}
	return n
}

// appendUntilKilled is the child's part. It prints each batch that is acknowledged.
func appendUntilKilled(t *testing.T, dir string) {
	s := open(t, dir, Options{tidy: 5 * time.Millisecond}) // so that kills fall in compactions too
	for room := range crashRooms {
		n := openCounted(t, s, room)
		go func() {
			for n++; appendTo(s, fmt.Sprint(room), nthBatch(n)) == nil; n++ {
				fmt.Println(room, n)
			}
			fmt.Println("an append failed")
		}()
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // until the parent is gone
}

func TestAKillIsNotDamage(t *testing.T) {
	if dir := os.Getenv(crashDir); dir != "" {
		appendUntilKilled(t, dir)
		return
	}
	t.Parallel()
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 3))
	var acknowledged [crashRooms]uint64
	for range 8 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout="+patience.String())
		child.Env, child.Stderr = append(os.Environ(), crashDir+"="+dir), t.Output()
		_, err := child.StdinPipe()
		must(t, err)
		out, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		for lines, left := bufio.NewScanner(out), 1+rng.IntN(200); lines.Scan(); {
			var room int
			var n uint64
			if _, err := fmt.Sscan(lines.Text(), &room, &n); err != nil || n <= acknowledged[room] {
				t.Fatalf("the child said %q after %v", lines.Text(), acknowledged)
			}
			acknowledged[room] = n
			if left--; left == 0 {
				must(t, child.Process.Kill())
			}
		}
		_ = child.Wait() // it was killed
	}
	s := open(t, dir, Options{})
	for room, want := range acknowledged {
		if got := openCounted(t, s, room); got < want {
			t.Errorf("room %d ends at batch %d, and %d was acknowledged", room, got, want)
		}
	}
}

func TestATornWriteIsNotDamage(t *testing.T) {
	t.Parallel()
	original, want := t.TempDir(), model{}
	s := open(t, original, Options{})
	want.visit(t, s, "friday", snapshot([]byte("a")))
	before := copyOf(t, original)
	model{"friday": want["friday"]}.visit(t, s, "friday", batch(noise(1, record.ChunkSize+100)))
	must(t, s.Close())
	block, err := os.ReadFile(lastBlock(original, "friday"))
	must(t, err)
	was, err := os.Stat(lastBlock(before, "friday"))
	must(t, err)

	for _, size := range []int{int(was.Size()) + 1, int(was.Size()) + 50, record.ChunkSize, len(block) - 100, len(block) - 1} {
		dir := copyOf(t, before)
		must(t, os.WriteFile(lastBlock(dir, "friday"), block[:size], fileMode))
		if refused := wholeOrRefused(t, dir, want); len(refused) > 0 {
			t.Errorf("a block torn at %d of %d bytes was taken for damage", size, len(block))
		}
	}

	// A batch that was stored but not noted counts, and once it has been read its loss is damage.
	must(t, os.WriteFile(lastBlock(before, "friday"), block, fileMode))
	s = open(t, before, Options{})
	model{"friday": {[]byte("a"), noise(1, record.ChunkSize+100)}}.check(t, s)
	must(t, s.Close())
	loseLastByte(t, before, "friday")
	if refused := wholeOrRefused(t, before, want); len(refused) != 1 {
		t.Error("a batch that had been read was lost without a word")
	}
}
