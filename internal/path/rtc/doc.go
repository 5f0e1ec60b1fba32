// Package rtc connects two members by a WebRTC data channel: natively with pion, and
// in WebAssembly with the browser's own, which can also reach a server's gateway.
//
// The channel is negotiated with ID 0, unordered, and never resends. Signals are
// JSON in a browser's own shapes: first {"description": RTCSessionDescriptionInit},
// then one {"candidate": RTCIceCandidateInit} for each address.
//
// It makes one attempt. Carrying the signals, noticing a quiet path, falling
// back to the relay and trying again belong to the member.
package rtc
