package structs

import (
	"reflect"
	"sync"
	"unsafe"
)

// Cloner returns a function that copies a T so that the copy shares no slice or
// map with it, and nothing that a token points to. Pointers and interfaces in
// fields tagged "-" are the game's handles on things such as sprites, and stay the same.
func Cloner[T any]() func(*T) T {
	detach := detacherOf(reflect.TypeFor[T]())
	return func(v *T) T { return clone(detach, v) }
}

func clone[T any](detach detacher, v *T) T {
	if detach == nil {
		return *v
	}
	return detached(detach, *v)
}

// detached is apart from clone so that only types that need it put v on the heap.
func detached[T any](detach detacher, v T) T {
	detach(unsafe.Pointer(&v), new(copies))
	return v
}

// A detacher turns the shallow copy at p into a deep one. It is nil for a type
// that has nothing to share.
type detacher func(p unsafe.Pointer, seen *copies)

// copies remembers what each pointer and map was copied to, so that cycles end.
type copies map[reference]unsafe.Pointer

type reference struct {
	to  unsafe.Pointer
	typ reflect.Type
}

// visit replaces the pointer or map at p if it is nil or has been copied, and
// otherwise with what fresh returns. It returns the original if that is yet to be copied.
func (c *copies) visit(p unsafe.Pointer, t reflect.Type, fresh func() reflect.Value) (original unsafe.Pointer) {
	slot := (*unsafe.Pointer)(p)
	key := reference{*slot, t}
	if copied, ok := (*c)[key]; ok || key.to == nil {
		*slot = copied
		return nil
	}
	if *c == nil {
		*c = copies{}
	}
	*slot = fresh().UnsafePointer()
	(*c)[key] = *slot
	return key.to
}

var detachers sync.Map // of reflect.Type to detacher

func detacherOf(t reflect.Type) detacher {
	d, ok := detachers.Load(t)
	if !ok {
		d, _ = detachers.LoadOrStore(t, cloner{}.of(subject{typ: t}))
	}
	return d.(detacher)
}

// A subject is a type in its setting.
type subject struct {
	typ   reflect.Type
	local bool // within a field tagged "-", where pointers and interfaces are left alone
}

// A cloner builds detachers, each once, so that a type may refer to itself.
type cloner map[subject]detacher

// immutable reports whether t's pointers mean something by their identity, as
// a time's location and an error that errors.Is looks for do.
func immutable(t reflect.Type) bool {
	switch t.PkgPath() {
	case "time", "unique", "reflect":
		return true
	}
	return t == reflect.TypeFor[error]()
}

func (c cloner) of(s subject) detacher {
	if d, ok := c[s]; ok || immutable(s.typ) {
		return d
	}
	var elem detacher // set below, once a type that holds itself can find c[s]
	switch kind := s.typ.Kind(); {
	case kind == reflect.Struct:
		c[s] = c.fields(s)
		return c[s]
	case kind == reflect.Array:
		return each(s.typ, c.of(subject{s.typ.Elem(), s.local}))
	case kind == reflect.Interface && !s.local:
		return detachInterface(s.typ)
	case kind == reflect.Slice:
		c[s] = detachSlice(s.typ, &elem)
	case kind == reflect.Map:
		c[s] = detachMap(s.typ, &elem)
	case kind == reflect.Pointer && !s.local && !immutable(s.typ.Elem()):
		c[s] = detachPointer(s.typ, &elem)
	default:
		return nil
	}
	elem = c.of(subject{s.typ.Elem(), s.local})
	return c[s]
}

func (c cloner) fields(s subject) detacher {
	var offsets []uintptr
	var parts []detacher
	for sf := range s.typ.Fields() {
		if d := c.of(subject{sf.Type, s.local || sf.Tag.Get("warren") == "-"}); d != nil {
			offsets, parts = append(offsets, sf.Offset), append(parts, d)
		}
	}
	if parts == nil {
		return nil
	}
	return func(p unsafe.Pointer, seen *copies) {
		for i, d := range parts {
			d(unsafe.Add(p, offsets[i]), seen)
		}
	}
}

func each(array reflect.Type, elem detacher) detacher {
	if elem == nil {
		return nil
	}
	n, stride := uintptr(array.Len()), array.Elem().Size()
	return func(p unsafe.Pointer, seen *copies) {
		for i := range n {
			elem(unsafe.Add(p, i*stride), seen)
		}
	}
}

func detachSlice(t reflect.Type, elem *detacher) detacher {
	stride := t.Elem().Size()
	return func(p unsafe.Pointer, seen *copies) {
		slice := (*sliceHeader)(p)
		if slice.data == nil {
			return
		}
		fresh := reflect.MakeSlice(t, slice.len, slice.len)
		reflect.Copy(fresh, reflect.NewAt(t, p).Elem())
		*slice = sliceHeader{fresh.UnsafePointer(), slice.len, slice.len}
		for i := 0; *elem != nil && i < slice.len; i++ {
			(*elem)(unsafe.Add(slice.data, uintptr(i)*stride), seen)
		}
	}
}

func detachPointer(t reflect.Type, elem *detacher) detacher {
	return func(p unsafe.Pointer, seen *copies) {
		original := seen.visit(p, t, func() reflect.Value { return reflect.New(t.Elem()) })
		if original == nil {
			return
		}
		fresh := *(*unsafe.Pointer)(p)
		reflect.NewAt(t.Elem(), fresh).Elem().Set(reflect.NewAt(t.Elem(), original).Elem())
		if *elem != nil {
			(*elem)(fresh, seen)
		}
	}
}

// detachMap keeps the keys as they are, since a copied pointer would be another key.
func detachMap(t reflect.Type, elem *detacher) detacher {
	return func(p unsafe.Pointer, seen *copies) {
		slot := reflect.NewAt(t, p).Elem()
		entries := reflect.ValueOf(slot.Interface()).MapRange()
		if seen.visit(p, t, func() reflect.Value { return reflect.MakeMapWithSize(t, slot.Len()) }) == nil {
			return
		}
		value := reflect.New(t.Elem())
		for entries.Next() {
			if value.Elem().SetIterValue(entries); *elem != nil {
				(*elem)(value.UnsafePointer(), seen)
			}
			slot.SetMapIndex(entries.Key(), value.Elem())
		}
	}
}

func detachInterface(t reflect.Type) detacher {
	return func(p unsafe.Pointer, seen *copies) {
		slot := reflect.NewAt(t, p).Elem()
		if slot.IsNil() {
			return
		}
		if d := detacherOf(slot.Elem().Type()); d != nil {
			value := reflect.New(slot.Elem().Type())
			value.Elem().Set(slot.Elem())
			d(value.UnsafePointer(), seen)
			slot.Set(value.Elem())
		}
	}
}
