package main

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/warren/warren/internal/server/store/db"
)

// BenchmarkStart times the built server until it prints its URL, on a directory of so many empty rooms.
func BenchmarkStart(b *testing.B) {
	for _, rooms := range []int{1_000, 100_000} {
		b.Run(fmt.Sprint(rooms), func(b *testing.B) {
			dir := b.TempDir()
			s, err := db.Open(db.File(dir), db.Options{})
			must(b, err)
			_, err = s.Import(func(yield func(db.Imported, error) bool) {
				room := db.Imported{Entries: [][]byte{make([]byte, 1000)}, Vacant: true, HasObjects: true, Written: time.Now()}
				for i := 0; i < rooms; i++ {
					if room.Name = fmt.Sprint("caves/", i); !yield(room, nil) {
						return
					}
				}
			})
			must(b, errors.Join(err, s.Close()))
			peak := 0
			for b.Loop() {
				cmd, _ := serveUntil(b.Context(), b, "--data", dir, "--console=off", "--log-level=warn")
				b.StopTimer()
				peak = max(peak, peakMemory(b, cmd.Process.Pid))
				must(b, errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()))
				b.StartTimer()
			}
			b.ReportMetric(float64(peak), "MiB")
		})
	}
}
