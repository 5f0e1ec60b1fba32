package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"github.com/warren/warren/internal/store/page"
)

// What follows is stored, as docs/cluster.md gives it.
const (
	format = 1

	// roomStreams lets that many NATS servers share the work of leading.
	roomStreams = 4

	directorySubjects = "warren.directory.>"
	claimPrefix       = "warren.directory.claims."
	beatPrefix        = "warren.directory.nodes."

	// termSize is the length of the term that comes before each record.
	termSize = 8
)

// A place is where a room is kept.
type place struct {
	stream         int
	records, claim string // subjects
}

func placeOf(key string) place {
	hash := sha256.Sum256([]byte(key))
	stream := int(hash[0]) % roomStreams
	return place{stream, fmt.Sprintf("warren.rooms.%d.%x", stream, hash[:16]), fmt.Sprintf("%s%x", claimPrefix, hash[:16])}
}

// A nodeID names one run of a node. A restart makes a new one.
type nodeID string

// A claim is the directory's entry for a room. With a holder that is alive, it is the room's lease.
type claim struct {
	Key     []byte `json:"key"`
	Holder  nodeID `json:"holder,omitempty"`
	Listing []byte `json:"listing,omitempty"`
	// Batches is how many are known to have been stored, so a journal with fewer is damaged.
	Batches uint64 `json:"batches,omitempty"`
	// Since is when the room's time to be kept began, by NATS's clock, if that was before this claim.
	Since    time.Time `json:"since,omitzero"`
	Occupied bool      `json:"occupied,omitempty"` // it was released with seats taken
	Damaged  bool      `json:"damaged,omitempty"`
	Erasing  bool      `json:"erasing,omitempty"` // whatever records are left do not count

	sequence uint64
	stored   time.Time
}

// exists is false of the claim of a room that never was, or has been erased.
func (c claim) exists() bool { return c.Key != nil }

func (c claim) keptSince() time.Time {
	if c.Since.IsZero() {
		return c.stored
	}
	return c.Since
}

// expired takes the time by NATS's clock.
func (c claim) expired(now time.Time, keep time.Duration) bool {
	return c.exists() && c.Holder == "" && !c.Occupied && !c.Damaged && keep > 0 && now.Sub(c.keptSince()) >= keep
}

// parseClaim takes a message that is empty or garbled for no claim. A room's records describe it without one.
func parseClaim(m page.Message) claim {
	var c claim
	if json.Unmarshal(m.Data, &c) != nil || !c.exists() || placeOf(string(c.Key)).claim != m.Subject {
		c = claim{}
	}
	c.sequence, c.stored = m.Sequence, m.Time
	return c
}

// A beat is a node's sign of life, which renews all of its leases at once.
type beat struct {
	Node        nodeID        `json:"node"`
	URL         string        `json:"url"`
	Uptime      time.Duration `json:"uptime"` // orders its beats; no other node compares it with a clock
	Rooms       int           `json:"rooms"`
	MaxRooms    int           `json:"max_rooms"`
	Connections int           `json:"connections"`
	Unready     bool          `json:"unready,omitempty"` // it takes no rooms: it is draining, or its lease has lapsed
	Gone        bool          `json:"gone,omitempty"`
}

func parseBeat(data []byte) (b beat, ok bool) {
	err := json.Unmarshal(data, &b)
	return b, err == nil && b.Node != "" && b.URL != ""
}

// withTerm marks a record with the sequence of the claim by which its writer took the room.
func withTerm(term uint64, record []byte) []byte {
	return append(binary.LittleEndian.AppendUint64(make([]byte, 0, termSize+len(record)), term), record...)
}

// termOf returns the term of a message, or 0 if it is too short to have one.
func termOf(data []byte) uint64 {
	if len(data) < termSize {
		return 0
	}
	return binary.LittleEndian.Uint64(data)
}

// withoutTerm returns the record in a message.
func withoutTerm(data []byte) []byte { return data[min(termSize, len(data)):] }
