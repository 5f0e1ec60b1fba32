package bind

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A reader takes a request apart. After its first error every read returns zero.
type reader struct {
	data []byte
	err  error
}

var zeros [8]byte

func (r *reader) fail(err error) {
	if r.err == nil && err != nil {
		r.data, r.err = nil, err
	}
}

// end returns the first error, or one for data that has not been read.
func (r *reader) end() error {
	if len(r.data) > 0 {
		r.fail(misuse("the request has %d bytes too many", len(r.data)))
	}
	return r.err
}

func (r *reader) take(n int) (taken []byte) {
	if n > len(r.data) {
		r.fail(errShort)
		return zeros[:]
	}
	taken, r.data = r.data[:n], r.data[n:]
	return taken
}

func (r *reader) u32() uint32  { return binary.LittleEndian.Uint32(r.take(4)) }
func (r *reader) u64() uint64  { return binary.LittleEndian.Uint64(r.take(8)) }
func (r *reader) f64() float64 { return math.Float64frombits(r.u64()) }
func (r *reader) bool() bool   { return r.u32() != 0 }
func (r *reader) text() string { return string(r.bytes()) }

// int reads an i64, which stays out of any range that an int32 is out of.
func (r *reader) int() int { return int(min(max(int64(r.u64()), math.MinInt), math.MaxInt)) }

// count reads the number of items that follow, each of which takes a byte at least.
func (r *reader) count() int {
	n := r.u32()
	if uint64(n) > uint64(len(r.data)) {
		r.fail(errShort)
		return 0
	}
	return int(n)
}

// next counts n down, and reports whether there is another item to read.
func (r *reader) next(n *int) bool {
	*n--
	return *n >= 0 && r.err == nil
}

// bytes are still the request's.
func (r *reader) bytes() []byte { return r.take(r.count()) }

func (r *reader) duration() time.Duration {
	// longest is about 30 years in milliseconds, well within a Duration.
	const longest = 1e12
	ms := r.f64()
	if !(math.Abs(ms) <= longest) {
		r.fail(wire.Errorf(wire.ErrRange, "%v is not a time in milliseconds", ms))
		return 0
	}
	return time.Duration(ms * float64(time.Millisecond))
}

func (r *reader) mode() wire.Mode {
	if r.bool() {
		return wire.Hub
	}
	return wire.Mesh
}

func (r *reader) members() []wire.MemberID {
	ids := make([]wire.MemberID, r.count())
	for i := range ids {
		ids[i] = wire.MemberID(r.u32())
	}
	return ids
}

// labels reads a count of keys and values. Of two with one key, the later counts.
func (r *reader) labels() wire.Labels {
	labels := map[string]string{}
	for n := r.count(); r.next(&n); {
		key := r.text()
		labels[key] = r.text()
	}
	return wire.LabelsOf(labels)
}

// pick reads a place in a list of the game's definitions.
func pick[P any](r *reader, list []P, noun string) (none P) {
	i := r.u32()
	if uint64(i) >= uint64(len(list)) {
		r.fail(misuse("the game has no %s number %d", noun, i))
		return none
	}
	return list[i]
}

// A writer builds a reply.
type writer struct{ data []byte }

func (w *writer) u32(v uint32)  { w.data = binary.LittleEndian.AppendUint32(w.data, v) }
func (w *writer) u64(v uint64)  { w.data = binary.LittleEndian.AppendUint64(w.data, v) }
func (w *writer) f64(v float64) { w.u64(math.Float64bits(v)) }
func (w *writer) count(n int)   { w.u32(uint32(n)) }
func (w *writer) tag(t tag)     { w.u32(uint32(t)) }
func (w *writer) bool(v bool)   { w.u32(uint32(bit(v))) }

func bit(v bool) uint64 {
	if v {
		return 1
	}
	return 0
}

func (w *writer) text(v string) {
	w.count(len(v))
	w.data = append(w.data, v...)
}

func (w *writer) bytes(v []byte) {
	w.count(len(v))
	w.data = append(w.data, v...)
}

func (w *writer) duration(d time.Duration) { w.f64(float64(d) / float64(time.Millisecond)) }

func (w *writer) members(ids []wire.MemberID) {
	w.count(len(ids))
	for _, id := range ids {
		w.u32(uint32(id))
	}
}

func (w *writer) outcome(err error) {
	if w.u32(uint32(codeOf(err))); err == nil {
		w.text("")
	} else {
		w.text(err.Error())
	}
}

// begin and finish put a count of bytes before what is written between them.
func (w *writer) begin() (start int) {
	w.u32(0)
	return len(w.data)
}

func (w *writer) finish(start int) {
	binary.LittleEndian.PutUint32(w.data[start-4:], uint32(len(w.data)-start))
}

// drain appends other's bytes, and empties it.
func (w *writer) drain(other *writer) {
	w.data = append(w.data, other.data...)
	other.reset()
}

func (w *writer) reset() {
	// maxKept bytes of buffer outlive a large reply. They hold a frame of 10,000 entities.
	const maxKept = 1 << 20
	if w.data = w.data[:0]; cap(w.data) > maxKept {
		w.data = nil
	}
}
