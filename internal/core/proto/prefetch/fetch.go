//go:build amd64 || arm64

package prefetch

const works = true

// fetch is in assembly because a load would wait for its result, and must not race.
//
//go:noescape
func fetch(spans *uintptr, n int)
