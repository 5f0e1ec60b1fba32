// Package turn is lockstep: it gathers a zone's orders into numbered turns, and
// keeps every member's simulation on the same one.
//
// [Matches] is the server's half. It closes and stores turns, compares hashes,
// and holds a snapshot and the turns since for whoever needs them. A [Follower]
// is a member's half. It sends orders until they are in a turn, and runs turns
// at an even pace. Neither knows Go types, and both leave delivery to a reliable
// stream. docs/internals/turns.md tells how they work together.
package turn

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
)

// The limits on sizes. A snapshot, a full log and one more turn fit in a link's
// 16 MiB, so a member can always be sent the whole match at once.
const (
	// MaxSnapshot is the limit on any token.
	MaxSnapshot = 4 << 20

	// maxOrder is the weight of an order of 4 MiB with the lengths of its strings and slices.
	maxOrder = 5 << 20

	// share is the weight of one batch, and half that of a busy turn, unless a
	// single order is heavier. It holds a thousand orders of 64 bytes.
	share = 65 << 10

	// maxQueued is the weight of one player's orders that are not yet in a turn.
	maxQueued = 8 << 20

	// maxLog is the bytes of turns at which a match waits for a snapshot.
	maxLog = 4 << 20

	// snapshotBytes of turns are worth replacing with a snapshot, however few they are.
	snapshotBytes = 1 << 20
)

const (
	// checkEvery is how long a desync can go unseen, and how often a simulation is written out.
	checkEvery = time.Second

	// keptChecks is how many snapshots a member holds, for the server to ask about.
	// A member that is further behind than that has jumped ahead.
	keptChecks = 32

	// A snapshot is taken after snapshotTurns, which a joiner runs in half a
	// second, but for short turns no sooner than snapshotEvery.
	snapshotTurns = 200
	snapshotEvery = 10 * time.Second
)

// Hash is what members compare. It is cryptographic so that one member cannot
// pass off a snapshot of its own making as the majority's.
func Hash(snapshot []byte) uint64 {
	sum := sha256.Sum256(snapshot)
	return binary.BigEndian.Uint64(sum[:])
}

// turnsIn is the number of turns in d, and at least one.
func turnsIn(d time.Duration, rules *schema.Rules) uint64 { return uint64(max(1, d/rules.Turn)) }
