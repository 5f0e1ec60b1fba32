//go:build !warrentest

package host

// Serves is explained in serves.go.
const Serves = false
