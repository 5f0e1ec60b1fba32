package structs

import (
	"cmp"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
)

// emptyTokens says what a token with no bytes stands for.
type emptyTokens bool

const (
	// An event's tokens were all written, so ReadBits judges even an empty one.
	readEmpty emptyTokens = false
	// An entity's may never have been: its handover fields reach only its owners.
	// Nor may an object's, which starts as zero and can gain fields.
	zeroEmpty emptyTokens = true
)

// raise sets the value at base from a valid part. It sets all that it can, and returns the first error.
func (p *plan) raise(src *schema.Part, base unsafe.Pointer, empty emptyTokens) (err error) {
	for i := range p.lanes {
		l, code := &p.lanes[i], src.Codes[i]
		switch at := unsafe.Add(base, l.offset); l.Class {
		case schema.Flag:
			*(*bool)(at) = code != 0
		case schema.Integer:
			storeInteger(at, l.kind, l.Int(code))
		case schema.Rotation:
			*quatAt(at) = schema.UnpackRotation(code)
		default:
			storeFloat(at, l.kind, l.Float(code))
		}
	}
	for i := range p.blobs {
		b := &p.blobs[i]
		err = cmp.Or(err, b.raise(src.Blobs[i], unsafe.Add(base, b.offset), empty))
	}
	return err
}

func (b *blobPlan) raise(v string, p unsafe.Pointer, empty emptyTokens) error {
	switch {
	case b.token:
		return b.raiseToken(v, p, empty)
	case b.typ.Kind() == reflect.String:
		*(*string)(p) = v
	case b.Form == schema.Packed:
		return b.raiseElems(v, p, empty)
	case v == "":
		*(*sliceHeader)(p) = sliceHeader{}
	case b.Form == schema.Bytes:
		*(*[]byte)(p) = []byte(v)
	default:
		n := b.Count(v)
		data := reflect.MakeSlice(b.typ, n, n).UnsafePointer()
		*(*sliceHeader)(p) = sliceHeader{data, n, n}
		return b.raiseElems(v, data, empty)
	}
	return nil
}

func (b *blobPlan) raiseElems(v string, first unsafe.Pointer, empty emptyTokens) (err error) {
	for i, elem := range b.Elems(v) {
		err = cmp.Or(err, b.elem.raise(elem, unsafe.Add(first, uintptr(i)*b.stride), empty))
	}
	return err
}

// raiseToken leaves the token zero if it cannot be read. Its bytes are another
// member's, so not even a panic in ReadBits may get past here.
func (b *blobPlan) raiseToken(v string, p unsafe.Pointer, empty emptyTokens) (err error) {
	token := reflect.NewAt(b.typ, p).Elem()
	if token.SetZero(); v == "" && empty == zeroEmpty {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("ReadBits panicked: %v", cause)
		}
		if err != nil {
			token.SetZero()
			err = fmt.Errorf("warren: %s: %w", b.Name, err)
		}
	}()
	var r bits.Reader
	r.ResetString(v)
	tokenAt(b.typ, p).ReadBits((*bitpack.Reader)(&r))
	return (*bitpack.Reader)(&r).Err()
}
