package workload

import "golang.org/x/sys/unix"

// preferHugePages is only advice, so a kernel that refuses it changes nothing.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
