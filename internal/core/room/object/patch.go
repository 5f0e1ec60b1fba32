package object

import (
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/patch"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// On the wire, a change to part of a large object is a patch of what the object held before the commit. The committer
// makes it, with a read that holds the server to that value, and the server passes it on. What is stored is always whole.

// Large reports whether a value may be worth a patch.
func (v Value) Large() bool { return len(v) >= patch.MinSize }

// PatchFrom gives an edit a patch of a value, and reports whether that is worth having.
func (e *Edit) PatchFrom(old Value) bool {
	e.Patch = patch.Make(string(old), string(e.Value))
	return e.Patch != ""
}

// Patched is the bytes of the values that some edits' patches make.
func Patched(edits []Edit) (size int) {
	for _, e := range edits {
		if e.Patch != "" {
			size = min(size+patch.Size(e.Patch), 1<<30)
		}
	}
	return size
}

// Resolve gives an edit that has come as a patch its value. It trusts the patch's maker: see Table.Resolve.
func (e *Edit) Resolve(old Value) error {
	if e.Patch == "" {
		return nil
	}
	v, err := patch.Apply(string(old), e.Patch)
	e.Value = Value(v)
	return err
}

// Resolve does so for a commit's edits, and checks what they make.
func (t *Table) Resolve(p Standpoint, edits []Edit) error {
	var r bits.Reader
	var scratch schema.Part
	for i := range edits {
		e := &edits[i]
		if e.Patch == "" {
			continue
		}
		if err := e.Resolve(t.scopes[p.ScopeOf(e.Key)].Get(e.Key)); err != nil {
			return err
		}
		if r.ResetString(string(e.Value)); readValue(&r, e.Type, &scratch) != e.Value || r.Err() != nil {
			return wire.ErrMalformed
		}
	}
	return nil
}
