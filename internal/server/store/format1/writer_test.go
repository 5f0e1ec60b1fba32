package format1

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/server/store/db"
)

// These tests write format 1 themselves, so that they know where every byte is.
// What the release wrote is in server/testdata, and is opened by that package's tests.

// chunkSize is far less than the release's, so that small batches have several records.
const chunkSize = 16

var (
	quiet = slog.New(slog.DiscardHandler)
	noon  = time.UnixMilli(1_800_000_000_000)
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// records cuts a batch up. Each batch is a second later than the one before.
func records(room string, life, number uint64, flags byte, entries ...string) (all [][]byte) {
	var body []byte
	for _, e := range entries {
		body = append(binary.AppendUvarint(body, uint64(len(e))), e...)
	}
	for at := 0; at == 0 || at < len(body); at += chunkSize {
		b, end := []byte{format, flags}, min(at+chunkSize, len(body))
		if at == 0 {
			b[1] |= flagOpens
		}
		if end == len(body) {
			b[1] |= flagCloses
		}
		b = order.AppendUint64(order.AppendUint64(b, life), number)
		b = order.AppendUint64(b, uint64(noon.UnixMilli())+1000*number)
		b = order.AppendUint32(b, crc32.Checksum(body[:end], castagnoli))
		b = append(order.AppendUint16(b, uint16(len(room))), room...)
		all = append(all, append(order.AppendUint32(b, crc32.Checksum(b, castagnoli)), body[at:end]...))
	}
	return all
}

func (s slot) bytes() []byte {
	b := order.AppendUint64(order.AppendUint64(order.AppendUint64([]byte{s.kind}, s.version), s.life), s.number)
	b = append(order.AppendUint16(b, uint16(len(s.room))), s.room...)
	b = append(b, make([]byte, maxName-len(s.room))...)
	return order.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

// An oldStore is a data directory of format 1 whose rooms are all in one block of the first stream.
type oldStore struct {
	block   []byte
	owners  []string // the room of each byte of the block
	frames  uint64
	live    map[string][]uint64 // the sequences of each room's records
	slots   map[string]slot
	version uint64
	want    journals
}

// journals are the entries of each room.
type journals map[string][]string

func newOldStore() *oldStore {
	return &oldStore{live: map[string][]uint64{}, slots: map[string]slot{}, want: journals{}}
}

// These rooms share the first stream.
var cave, tower, crypt = func() (a, b, c string) {
	var names []string
	for i := 0; len(names) < 3; i++ {
		if stream, _ := placeOf(fmt.Sprint("game/", i)); stream == 0 {
			names = append(names, fmt.Sprint("game/", i))
		}
	}
	return names[0], names[1], names[2]
}()

func (o *oldStore) frame(room string, sequence uint64, message []byte) {
	var subject, headers []byte
	length := uint32(frameHead + frameHash)
	if message != nil {
		_, hash := placeOf(room)
		subject, headers = []byte("rooms.0."+hash), []byte("NATS/1.0\r\n\r\n")
		length += uint32(len(subject)+4+len(headers)+len(message)) | hasHeaders
	}
	b := order.AppendUint64(order.AppendUint64(order.AppendUint32(nil, length), sequence), uint64(noon.UnixNano()))
	h := newBlock("ROOMS_0", 1, nil).hash
	h.Write(slices.Concat(b[4:], subject, headers, message))
	b = append(order.AppendUint16(b, uint16(len(subject))), subject...)
	if message != nil {
		b = order.AppendUint32(b, uint32(len(headers)))
	}
	b = h.Sum(slices.Concat(b, headers, message))
	o.block, o.owners = append(o.block, b...), append(o.owners, slices.Repeat([]string{room}, len(b))...)
}

// store writes a batch that has yet to be acknowledged.
func (o *oldStore) store(room string, flags byte, entries ...string) {
	if o.version++; o.slots[room].life == 0 {
		o.slots[room] = slot{kind: kindRoom, version: o.version, life: o.version, room: room}
	}
	for _, r := range records(room, o.slots[room].life, o.slots[room].number+1, flags, entries...) {
		o.frames++
		o.frame(room, o.frames, r)
		o.live[room] = append(o.live[room], o.frames)
	}
}

// append stores a batch, notes it in the witness and purges what it replaces.
func (o *oldStore) append(room string, flags byte, entries ...string) {
	before := len(o.live[room])
	o.store(room, flags, entries...)
	s := o.slots[room]
	s.number, s.version = s.number+1, o.version
	o.slots[room] = s
	if flags&flagSnapshot != 0 {
		o.purge(room, before)
	}
	o.want[room] = append(o.want[room], entries...)
}

func (o *oldStore) purge(room string, count int) {
	for _, sequence := range o.live[room][:count] {
		o.frame("", sequence|tombstone, nil)
	}
	o.live[room] = o.live[room][count:]
	delete(o.want, room)
}

func (o *oldStore) remove(room string) {
	o.purge(room, len(o.live[room]))
	delete(o.slots, room)
}

func (o *oldStore) witness() []byte {
	b := slot{kind: kindHead, version: 1, life: format, number: uint64(2 + len(o.slots))}.bytes()
	for _, room := range slices.Sorted(maps.Keys(o.slots)) {
		b = append(b, o.slots[room].bytes()...)
	}
	return append(b, slot{kind: 'F', version: o.version + 1}.bytes()...)
}

const blockPath = "jetstream/$G/streams/ROOMS_0/msgs/1.blk"

func (o *oldStore) save(t testing.TB, dir string) string {
	put(t, dir, blockPath, o.block)
	put(t, dir, "witness.a", o.witness())
	put(t, dir, "witness.b", o.witness())
	return dir
}

// played has rooms that were compacted, deleted and made anew.
func played() *oldStore {
	o := newOldStore()
	o.append(cave, flagSnapshot, "charter", "a first state")
	o.append(crypt, flagSnapshot, "a room that is deleted")
	o.append(tower, flagSnapshot, "an earlier life")
	o.append(cave, 0, "replaced")
	o.remove(tower)
	o.append(cave, flagSnapshot, "charter", "a state of several chunks")
	o.append(tower, flagSnapshot, "tower")
	o.remove(crypt)
	o.frame("", (o.frames+1)|erased, nil)
	o.append(cave, 0, "\x83 gold")
	o.append(tower, flagVacant, "left")
	return o
}

func put(t testing.TB, dir, name string, data []byte) {
	t.Helper()
	file := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(file), db.DirMode))
	must(t, os.WriteFile(file, data, db.FileMode))
}

// contents returns every file below a directory.
func contents(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func same(got [][]byte, want []string) bool {
	return slices.EqualFunc(got, want, func(a []byte, b string) bool { return bytes.Equal(a, []byte(b)) })
}

func check(t testing.TB, dir string) (rooms map[string]db.Imported, listDamaged bool) {
	t.Helper()
	rooms = map[string]db.Imported{}
	listDamaged, err := Check(dir, func(r db.Imported) { rooms[r.Name] = r })
	must(t, err)
	return rooms, listDamaged
}

// areRead fails unless a directory of format 1 has these rooms, whole, and no others.
func (want journals) areRead(t testing.TB, dir string) {
	t.Helper()
	rooms, listDamaged := check(t, dir)
	if listDamaged || len(rooms) != len(want) {
		t.Fatalf("read %d rooms, want %d; the list is damaged: %v", len(rooms), len(want), listDamaged)
	}
	for name, entries := range want {
		if r := rooms[name]; r.Damage != "" || !same(r.Entries, entries) {
			t.Fatalf("room %q has %q and damage %q, want %q", name, r.Entries, r.Damage, entries)
		}
	}
}

// areStored fails unless a database has these rooms, whole, and no others.
func (want journals) areStored(t testing.TB, s *db.Store) {
	t.Helper()
	var count int
	must(t, s.List(func(db.Summary) { count++ }))
	if count != len(want) {
		t.Fatalf("the database has %d rooms, want %d", count, len(want))
	}
	for name, entries := range want {
		got, err := s.Open(name)
		if err != nil || !same(got, entries) {
			t.Fatalf("room %q has %q, %v; want %q", name, got, err, entries)
		}
		s.Release(name)
	}
}

func openDatabase(t testing.TB, dir string) *db.Store {
	t.Helper()
	s, err := db.Open(db.File(dir), db.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// noMembers is enough for a salvage here, since format 1 has no saves.
func noMembers([][]byte) (uint32, error) { return 0, nil }
