// Package bind offers a member's core to other languages, through one function
// from bytes to bytes.
//
// It owns handles, the mapping of a host language's values to flat ones, and
// the records from which the host keeps a copy of what its game can see. The
// host reads that copy freely, and sends a frame's Sets in one request, so the
// calls in a frame do not grow with its entities. The host is never called back:
// where the core needs the game, an Update pauses and the reply says why.
//
// # Bytes
//
// Everything is little-endian, with no padding. A request is an op, a handle and
// the op's arguments. A reply is a code, a message and then records to its end,
// each a tag and its fields. The command in the folder table lists them, writes
// protocol.go and the SDKs' sides from that list, and says how to add an operation.
//
// Ops, tags, codes, handles, counts, booleans and the IDs of members and zones are
// u32; entity IDs are u64; indexes and settings are i64; times are f64 milliseconds.
// Text and bytes are a count and then that many bytes.
//
// A value is passed as bytes that hold its fields in the order in which the host
// defined them:
//
//	int64, uint64            8 bytes
//	bool, any other number   f64
//	vec2, vec3, rect, quat   2, 3, 4 and 4 f64
//	string, token            bytes
//	slice of uint8           bytes, if the elements have no range
//	any other slice          a count, and the elements
//	array, struct            what they hold
//
// Types are named by their place among the host's own kinds, events, requests, objects, rules or orders.
//
// # Steps
//
// The host runs its game's step functions. The reply to a give, or one with which an Update pauses, may have a step.
// The host runs that, making any calls that it likes, and gives the result to endStep, whose reply may have the next.
// That is one call for each step, since each may depend on all that the last has done.
//
// # Serving
//
// The host runs a trusted master's loop itself. It starts a process with serve, and asks nextZone
// until that has ended. Each zone is a room, in whichever session asked: it is updated, the game's
// frame runs, and worked says when to do so again. It ends with endZone, in place of leave.
package bind

//go:generate go run ./table ../../..
