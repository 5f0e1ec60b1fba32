package bind

import "github.com/warren/warren/internal/core/proto/schema"

// value writes a flat value as the host's bytes. If there is a pose, it stands for the smoothed motion.
func (w *writer) value(p plan, src parts, pose []float64) {
	start := w.begin()
	w.fields(p, &src, pose)
	w.finish(start)
}

func (w *writer) fields(p plan, src *parts, pose []float64) {
	for i := range p {
		switch s := &p[i]; {
		case s.blob != nil:
			w.blob(s, src[s.part].Blobs[s.index])
		case s.pose >= 0 && pose != nil:
			w.posed(s, pose)
		default:
			w.lane(s, src[s.part].Codes[s.index])
		}
	}
}

// pose writes a pose's numbers in the host's order.
func (w *writer) pose(p plan, pose []float64) {
	start := w.begin()
	for i := range p {
		if s := &p[i]; s.pose >= 0 && len(pose) > 0 {
			w.posed(s, pose)
		}
	}
	w.finish(start)
}

func (w *writer) posed(s *slot, pose []float64) {
	for _, v := range pose[s.pose:][:s.lane.Floats()] {
		w.f64(v)
	}
}

func (w *writer) lane(s *slot, code uint64) {
	switch s.lane.Class {
	case schema.Flag:
		w.f64(float64(code))
	case schema.Integer:
		w.integer(s.typ, s.lane.Int(code))
	case schema.Rotation:
		for _, v := range schema.UnpackRotation(code) {
			w.f64(v)
		}
	default:
		w.f64(s.lane.Float(code))
	}
}

func (w *writer) integer(typ schema.Type, v uint64) {
	if typ == schema.Int64 || typ == schema.Uint64 {
		w.u64(v)
	} else {
		w.f64(float64(int64(v)))
	}
}

func (w *writer) blob(s *slot, v string) {
	switch {
	case s.elem == nil:
		w.text(v)
	case s.blob.Form == schema.Bytes:
		w.count(len(v))
		for i := range len(v) {
			w.integer(s.elem[0].typ, uint64(v[i]))
		}
	default:
		w.elements(s, v)
	}
}

func (w *writer) elements(s *slot, v string) {
	if s.blob.Form == schema.List {
		w.count(s.blob.Count(v))
	}
	if v == "" && s.blob.Form == schema.List {
		return
	}
	for _, elem := range s.blob.Elems(v) {
		w.fields(s.elem, &parts{*elem}, nil)
	}
}
