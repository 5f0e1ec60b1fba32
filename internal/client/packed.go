package client

import "github.com/warren/warren/internal/schema"

// packed is an entity's three parts end to end. Every member of a full hub
// holds thousands of them, so it takes one allocation for most kinds.
type packed struct {
	codes []uint64
	blobs []string
}

func newPacked(k *schema.Kind) packed {
	p := packed{
		make([]uint64, len(k.Motion.Lanes)+len(k.State.Lanes)+len(k.Handover.Lanes)),
		make([]string, len(k.Motion.Blobs)+len(k.State.Blobs)+len(k.Handover.Blobs)),
	}
	handover := p.value(k).Handover
	k.Handover.Clear(&handover)
	return p
}

// value returns the parts, which share p's memory.
func (p packed) value(k *schema.Kind) schema.Value {
	next := func(l *schema.Layout) (part schema.Part) {
		lanes, blobs := len(l.Lanes), len(l.Blobs)
		part = schema.Part{Codes: p.codes[:lanes:lanes], Blobs: p.blobs[:blobs:blobs]}
		p = packed{p.codes[lanes:], p.blobs[blobs:]}
		return part
	}
	return schema.Value{Motion: next(&k.Motion), State: next(&k.State), Handover: next(&k.Handover)}
}

// overwrite copies a part into one of the same layout.
func overwrite(dst, src schema.Part) {
	copy(dst.Codes, src.Codes)
	copy(dst.Blobs, src.Blobs)
}
