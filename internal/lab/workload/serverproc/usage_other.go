//go:build !unix

package serverproc

// ownUsage reports zeros, and a benchmark then leaves out CPU and memory.
func ownUsage() (usage, error) { return usage{}, nil }
