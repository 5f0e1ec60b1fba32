//go:build !js || warrentest

package host

// Serves is false in a browser, whose only rooms are offline ones: a single member comes once, and nothing
// is stored for good. Journals, changes of build and the limits on a server are left out of the download.
// The tag warrentest keeps them, for the JavaScript SDK's tests of a game.
const Serves = true
