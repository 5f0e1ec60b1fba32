//go:build unix

package serverproc

import (
	"fmt"
	"runtime"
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
		u.Memory, err = status("VmHWM") // getrusage's figure starts from that of the parent
	case "darwin":
		u.Memory = uint64(r.Maxrss)
	default:
		u.Memory = uint64(r.Maxrss) << 10
	}
	return u, err
}
