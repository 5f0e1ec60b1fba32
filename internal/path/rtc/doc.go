// Package rtc connects two members on a path that ICE finds. Two native members send
// sealed datagrams on it, as they do to a server. A pair with a browser has a WebRTC data
// channel: pion's at a native end, and in WebAssembly the browser's own, which can also
// reach a server's gateway.
//
// A native end that speaks first sends a greeting, which holds a public key. Another
// native end answers with its own, and a browser with one that has no key. Other signals
// are JSON in a browser's shapes: for a data channel {"description": RTCSessionDescriptionInit},
// and then on either path one {"candidate": RTCIceCandidateInit} for each address.
//
// The channel is negotiated with ID 0, unordered, and never resends.
//
// It makes one attempt. Carrying the signals, noticing a quiet path, falling
// back to the relay and trying again belong to the member.
package rtc
