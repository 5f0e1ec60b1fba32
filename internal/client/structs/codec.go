package structs

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/warren/warren/internal/core/proto/schema"
)

// A KindCodec converts between T and the values of a kind. It is safe for concurrent use.
type KindCodec[T any] struct {
	kind                             *schema.Kind
	motion, state, handover, private *plan
	detach                           detacher // nil if assignment copies a T whole
}

// BindKind returns the codec of k, which must be compiled from what Describe said of T.
func BindKind[T any](k *schema.Kind, s Shapes) *KindCodec[T] {
	t, p := reflect.TypeFor[T](), newPlanner(s)
	return &KindCodec[T]{k, p.plan(&k.Motion, t), p.plan(&k.State, t), p.plan(&k.Handover, t), p.plan(&k.Private, t), detacherOf(t)}
}

// Lower fills dst, which comes from Kind.New, from v. It clamps v's numbers to
// their ranges in place, and if it succeeds calls clamped, which may be nil, once
// for each field that needed it. After an error dst and v are fit only to be overwritten.
func (c *KindCodec[T]) Lower(v *T, dst *schema.Value, clamped func(field string)) error {
	w, base := newLowering(true, false), unsafe.Pointer(v)
	defer lowerings.Put(w)
	err := cmp.Or(w.part(c.motion, base, &dst.Motion), w.part(c.state, base, &dst.State), w.part(c.handover, base, &dst.Handover), w.part(c.private, base, &dst.Private))
	if err == nil {
		err = c.kind.Check(dst)
	}
	if err != nil {
		return err
	}
	dst.Pose = dst.Pose[:0]
	for i := range c.motion.lanes {
		switch l := &c.motion.lanes[i]; l.Class {
		case schema.Real, schema.Angle:
			dst.Pose = append(dst.Pose, loadFloat(unsafe.Add(base, l.offset), l.kind))
		case schema.Rotation:
			dst.Pose = append(dst.Pose, quatAt(unsafe.Add(base, l.offset))[:]...)
		}
	}
	w.tell(clamped)
	return nil
}

// Raise sets v from src's codes and blobs, with new slices, and leaves the fields
// tagged "-" alone. It fails only for a token that cannot be read, which it
// leaves zero, and sets the other fields regardless.
func (c *KindCodec[T]) Raise(src *schema.Value, v *T) error {
	base := unsafe.Pointer(v)
	return cmp.Or(
		c.motion.raise(&src.Motion, base, zeroEmpty),
		c.state.raise(&src.State, base, zeroEmpty),
		c.handover.raise(&src.Handover, base, zeroEmpty),
		c.private.raise(&src.Private, base, zeroEmpty),
	)
}

// SetPose sets v's smoothed motion from pose.
func (c *KindCodec[T]) SetPose(pose []float64, v *T) {
	for i := range c.motion.lanes {
		l := &c.motion.lanes[i]
		switch at := unsafe.Add(unsafe.Pointer(v), l.offset); l.Class {
		case schema.Real, schema.Angle:
			storeFloat(at, l.kind, pose[0])
		case schema.Rotation:
			*quatAt(at) = [4]float64(pose)
		}
		pose = pose[l.Floats():]
	}
}

// Clone returns a deep copy of v: see Cloner.
func (c *KindCodec[T]) Clone(v *T) T { return clone(c.detach, v) }

// An EventCodec converts between T and the values of an event, an order or an
// object. It is safe for concurrent use.
type EventCodec[T any] struct {
	event *schema.Event
	plan  *plan
}

// BindEvent returns the codec of e, which must be compiled from what Describe said of T.
func BindEvent[T any](e *schema.Event, s Shapes) *EventCodec[T] {
	return &EventCodec[T]{e, newPlanner(s).plan(&e.Layout, reflect.TypeFor[T]())}
}

// Lower fills dst from v, which it does not change. A number out of range is an
// ErrRange, and a value over the event's limit an ErrTooLarge.
func (c *EventCodec[T]) Lower(v *T, dst *schema.Part) error {
	w := newLowering(false, c.event.Standing)
	defer lowerings.Put(w)
	if err := w.part(c.plan, unsafe.Pointer(v), dst); err != nil {
		return err
	}
	return c.event.Check(*dst)
}

// Clamp is KindCodec.Lower for an input.
func (c *EventCodec[T]) Clamp(v *T, dst *schema.Part, clamped func(field string)) error {
	w := newLowering(true, true)
	defer lowerings.Put(w)
	if err := w.part(c.plan, unsafe.Pointer(v), dst); err != nil {
		return err
	}
	w.tell(clamped)
	return c.event.Check(*dst)
}

// Raise is KindCodec.Raise for an event.
func (c *EventCodec[T]) Raise(src schema.Part, v *T) error {
	empty := readEmpty
	if c.event.Standing {
		empty = zeroEmpty
	}
	return c.plan.raise(&src, unsafe.Pointer(v), empty)
}
