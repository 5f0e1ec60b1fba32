package serverproc

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"
)

// A Census is what a process holds at one moment.
type Census struct {
	Heap       uint64 `json:"heap"`  // live bytes
	Small      uint64 `json:"small"` // those of them in objects of up to 18 KiB
	Goroutines int    `json:"goroutines"`
	// These are 0 except on Linux.
	Resident uint64 `json:"resident"` // bytes
	Files    int    `json:"files"`    // that are open, sockets included
}

// OwnCensus collects this process's garbage, and says what it still holds.
func OwnCensus() (c Census, err error) {
	// Resident size and files come first, since a collection may lower both.
	if runtime.GOOS == "linux" {
		files, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			return c, err
		}
		c.Files = len(files)
		if c.Resident, err = status("VmRSS"); err != nil {
			return c, err
		}
	}
	runtime.GC()
	runtime.GC() // the second empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	c.Heap, c.Goroutines = m.HeapAlloc, runtime.NumGoroutine()
	for _, class := range m.BySize {
		c.Small += uint64(class.Size) * (class.Mallocs - class.Frees)
	}
	return c, nil
}

// OwnCPU is this process's CPU time so far, or 0 on a system that does not tell.
func OwnCPU() (time.Duration, error) {
	u, err := ownUsage()
	return u.CPU, err
}

// status reads a size, in bytes, that Linux keeps for this process.
func status(name string) (uint64, error) {
	text, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	_, field, _ := strings.Cut(string(text), name+":")
	var kib uint64
	if _, err := fmt.Sscan(field, &kib); err != nil {
		return 0, fmt.Errorf("%s in /proc/self/status: %w", name, err)
	}
	return kib << 10, nil
}
