package server

import (
	"cmp"

	"github.com/warren/warren/internal/server/hosting"
	"github.com/warren/warren/internal/server/machine"
)

const (
	minMemory = 128 << 20
	// ownMemory is what a server takes with no rooms: its code, and its store's buffers.
	ownMemory = 64 << 20
)

// memory is how Config.MaxMemory is divided.
type memory struct {
	all     int64
	rooms   int64 // and their definitions
	waiting int64 // connections that have yet to be answered
	storage int64 // the limit on the store, which may be in memory too
}

// divideMemory gives the rooms half of what the server does not need for itself. The
// rest is for what they cannot refuse, for waiting connections, and for garbage until it is collected.
func (c *Config) divideMemory() memory {
	m := memory{all: c.MaxMemory, storage: cmp.Or(c.MaxStorage, hosting.DefaultLimits.Storage)}
	if m.all == 0 {
		m.all = machine.DefaultMemory()
	}
	half := max(m.all-ownMemory, m.all/4) / 2
	m.rooms, m.waiting = half, half/4
	if c.Data == "" && c.Database == "" {
		m.storage = min(m.storage, half/4)
		m.rooms -= m.storage
	}
	return m
}
