//go:build !linux

package serverproc

import "errors"

// Confine holds the child to one core, which only Linux allows.
func (p *Process) Confine(bool) (cores int, err error) {
	return 0, errors.New("holding a process to one core needs Linux")
}

// GiveWay does nothing but on Linux.
func GiveWay() error { return nil }
