//go:build unix

package serverproc

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"
)

func ownUsage() (usage, error) {
	var r syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &r)
	if err != nil {
		return usage{}, fmt.Errorf("getrusage: %w", err)
	}
	u := usage{CPU: time.Duration(r.Utime.Nano() + r.Stime.Nano())}
	switch runtime.GOOS {
	case "linux":
		u.Memory, err = highWaterMark()
	case "darwin":
		u.Memory = uint64(r.Maxrss)
	default:
		u.Memory = uint64(r.Maxrss) << 10
	}
	return u, err
}

// highWaterMark is the peak resident size on Linux, where getrusage's figure
// starts from that of the parent.
func highWaterMark() (uint64, error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	_, field, _ := strings.Cut(string(status), "VmHWM:")
	var kib uint64
	if _, err := fmt.Sscan(field, &kib); err != nil {
		return 0, fmt.Errorf("VmHWM in /proc/self/status: %w", err)
	}
	return kib << 10, nil
}
