package member

import (
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
)

// packed is an entity's four parts end to end. Every member of a full hub
// holds thousands of them, so a small kind takes no allocation of its own.
type packed struct {
	codes []uint64
	blobs []string
	few   [6]uint64
}

func (p *packed) init(k *schema.Kind) {
	lanes := len(k.Motion.Lanes) + len(k.State.Lanes) + len(k.Handover.Lanes) + len(k.Private.Lanes)
	p.codes = slices.Grow(p.few[:0], lanes)[:lanes]
	p.blobs = make([]string, len(k.Motion.Blobs)+len(k.State.Blobs)+len(k.Handover.Blobs)+len(k.Private.Blobs))
	v := p.value(k)
	k.Handover.Clear(&v.Handover)
	k.Private.Clear(&v.Private)
}

// value returns the parts, which share p's memory.
func (p *packed) value(k *schema.Kind) schema.Value {
	codes, blobs := p.codes, p.blobs
	next := func(l *schema.Layout) (part schema.Part) {
		nc, nb := len(l.Lanes), len(l.Blobs)
		part = schema.Part{Codes: codes[:nc:nc], Blobs: blobs[:nb:nb]}
		codes, blobs = codes[nc:], blobs[nb:]
		return part
	}
	return schema.Value{Motion: next(&k.Motion), State: next(&k.State), Handover: next(&k.Handover), Private: next(&k.Private)}
}

// set copies v's motion and state. A viewer has no other fields.
func (p *packed) set(k *schema.Kind, v *schema.Value) {
	dst := p.value(k)
	overwrite(dst.Motion, v.Motion)
	overwrite(dst.State, v.State)
}

// overwrite copies a part into one of the same layout.
func overwrite(dst, src schema.Part) {
	copy(dst.Codes, src.Codes)
	copy(dst.Blobs, src.Blobs)
}
