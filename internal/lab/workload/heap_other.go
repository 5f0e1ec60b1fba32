//go:build !linux

package workload

func preferHugePages([]byte) {}
