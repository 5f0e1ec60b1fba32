//go:build !amd64 && !arm64

package prefetch

const works = false

func fetch(*uintptr, int) {}
