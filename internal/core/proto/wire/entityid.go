package wire

import "github.com/warren/warren/internal/core/proto/bits"

// Write writes id for an entity in a zone, cheaply if it is close to the one before:
// 1 and the difference, 01 and a placed index, or 00, a block and an index.
func (id EntityID) Write(w *bits.Writer, before EntityID, zone ZoneID) {
	const near = 1 << 10
	step := int64(id - before)
	if w.Bool(-near < step && step < near); -near < step && step < near {
		w.Signed(step, 1)
		return
	}
	block, spawned := id.Block()
	if w.Bool(!spawned); spawned {
		w.Golomb(uint64(block), 1)
		w.Golomb(uint64(id-SpawnedID(block, 0)), 6)
	} else {
		w.Signed(int64(id-PlacedID(zone, 0)), 6)
	}
}

// ReadEntityID reads what Write wrote. A placed ID must be of the zone.
func ReadEntityID(r *bits.Reader, before EntityID, zone ZoneID) (id EntityID) {
	switch {
	case r.Bool():
		id = before + EntityID(r.Signed(1))
	case r.Bool():
		id = PlacedID(zone, 0) + EntityID(r.Signed(6))
	default:
		id = SpawnedID(Read32(r, 1), Read32(r, 6))
	}
	if of, placed := id.Placed(); placed && of != zone || !placed && (id < firstSpawned || id >= 1<<53) {
		r.Fail(ErrMalformed)
	}
	return id
}
