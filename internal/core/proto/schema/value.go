package schema

// A Value is the fields of one entity.
type Value struct {
	Motion, State, Handover, Private Part

	// Pose holds the unrounded values of the motion that is smoothed, in the
	// order of its lanes: see Lane.Floats.
	Pose []float64
}

// New returns the kind's zero value, clamped into range.
func (k *Kind) New() Value {
	v := Value{k.Motion.New(), k.State.New(), k.Handover.New(), k.Private.New(), make([]float64, k.PoseSize)}
	k.Expand(v.Motion.Codes, v.Pose)
	return v
}

// CopyFrom makes v equal to src, in v's own memory.
func (v *Value) CopyFrom(src *Value) {
	v.Motion.CopyFrom(src.Motion)
	v.State.CopyFrom(src.State)
	v.Handover.CopyFrom(src.Handover)
	v.Private.CopyFrom(src.Private)
	v.Pose = append(v.Pose[:0], src.Pose...)
}

// Equal reports whether two values of one kind are the same once rounded.
func (v *Value) Equal(other *Value) bool {
	return v.Motion.Equal(other.Motion) && v.State.Equal(other.State) && v.Handover.Equal(other.Handover) && v.Private.Equal(other.Private)
}

// TakeChanges gives v each field in which is differs from was. It leaves the pose alone.
func (v *Value) TakeChanges(was, is *Value) {
	take := func(dst, was, is Part) {
		takeChanges(dst.Codes, was.Codes, is.Codes)
		takeChanges(dst.Blobs, was.Blobs, is.Blobs)
	}
	take(v.Motion, was.Motion, is.Motion)
	take(v.State, was.State, is.State)
	take(v.Handover, was.Handover, is.Handover)
	take(v.Private, was.Private, is.Private)
}

func takeChanges[T comparable](dst, was, is []T) {
	for i := range dst {
		if is[i] != was[i] {
			dst[i] = is[i]
		}
	}
}

// Round sets the smoothed lanes of a motion's codes from pose, clamping, and leaves the others.
func (k *Kind) Round(pose []float64, codes []uint64) {
	for i := range k.Motion.Lanes {
		switch l := &k.Motion.Lanes[i]; l.Class {
		case Real, Angle:
			codes[i], pose = l.FromFloat(pose[0]), pose[1:]
		case Rotation:
			codes[i], pose = PackRotation([4]float64(pose)), pose[4:]
		}
	}
}

// Expand sets pose from a motion's codes.
func (k *Kind) Expand(codes []uint64, pose []float64) {
	for i := range k.Motion.Lanes {
		switch l := &k.Motion.Lanes[i]; l.Class {
		case Real, Angle:
			pose[0], pose = l.Float(codes[i]), pose[1:]
		case Rotation:
			*(*[4]float64)(pose), pose = UnpackRotation(codes[i]), pose[4:]
		}
	}
}

// Blend sets dst, which may be a or b, to the pose that is t of the way from a
// to b. Past b it goes on in the same way, as far as the ranges allow. A t of 0
// or 1 gives a or b exactly, as does any t where they agree.
func (k *Kind) Blend(dst, a, b []float64, t float64) {
	switch t {
	case 0:
		copy(dst, a)
		return
	case 1:
		copy(dst, b)
		return
	}
	at := 0
	for i := range k.Motion.Lanes {
		l := &k.Motion.Lanes[i]
		switch l.Class {
		case Real, Angle:
			dst[at] = l.blend(a[at], b[at], t)
		case Rotation:
			*(*[4]float64)(dst[at:]) = slerp([4]float64(a[at:]), [4]float64(b[at:]), t)
		}
		at += l.Floats()
	}
}

// Shift moves a pose by a share of the way from a to b, as far as the ranges allow.
func (k *Kind) Shift(pose, a, b []float64, share float64) {
	at := 0
	for i := range k.Motion.Lanes {
		l := &k.Motion.Lanes[i]
		switch l.Class {
		case Real:
			pose[at] = min(max(pose[at]+(b[at]-a[at])*share, min(l.scale.lo, pose[at])), max(l.scale.hi, pose[at]))
		case Angle:
			pose[at] = wrap(pose[at] + wrap(b[at]-a[at])*share)
		case Rotation:
			*(*[4]float64)(pose[at:]) = turned([4]float64(pose[at:]), [4]float64(a[at:]), [4]float64(b[at:]), share)
		}
		at += l.Floats()
	}
}

func (l *Lane) blend(a, b, t float64) float64 {
	switch {
	case a == b:
		return a
	case l.Class == Angle:
		a = wrap(a)
		return wrap(a + wrap(wrap(b)-a)*t)
	}
	// Rounding may have put a or b up to half a step outside the range.
	return min(max(a+(b-a)*t, min(l.scale.lo, a, b)), max(l.scale.hi, a, b))
}

// Locate returns where a motion's codes put the entity on its plane, if the kind has a position.
func (k *Kind) Locate(codes []uint64) (x, y float64, ok bool) {
	if !k.Positioned {
		return 0, 0, false
	}
	return k.Motion.Lanes[k.x].Float(codes[k.x]), k.Motion.Lanes[k.y].Float(codes[k.y]), true
}
