// Package machine says how much memory a server takes if its operator does not.
package machine

import "github.com/KimMachineGun/automemlimit/memlimit"

// assumed is the memory of a machine that will not say.
const assumed = 1 << 30

// DefaultMemory is three quarters of the machine's memory, or of the container's if that is less.
// The rest is for the system, whose socket buffers and file cache a container is charged for.
func DefaultMemory() int64 {
	limit, _ := memlimit.ApplyFallback(memlimit.FromSystem, memlimit.Limit(assumed))()
	if contained, err := memlimit.FromCgroup(); err == nil {
		limit = min(limit, contained)
	}
	return int64(limit) / 4 * 3
}
