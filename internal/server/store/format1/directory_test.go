package format1

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRoomsAreReadAndNothingChanges(t *testing.T) {
	o := played()
	dir := o.save(t, t.TempDir())
	put(t, dir, strings.Replace(blockPath, ".blk", ".new", 1), o.block[:200]) // a compaction that was cut short
	before := contents(t, dir)
	o.want.areRead(t, dir)

	rooms, _ := check(t, dir)
	if r := rooms[cave]; r.Vacant || !r.HasObjects || !r.Written.Equal(noon.Add(4*time.Second)) {
		t.Errorf("the cave is %+v, want it occupied, with objects, as of its fourth batch", r)
	}
	if r := rooms[tower]; !r.Vacant || r.HasObjects {
		t.Errorf("the tower is %+v, want it vacant and without objects", r)
	}
	if !maps.Equal(contents(t, dir), before) {
		t.Error("reading changed the directory")
	}
}

func TestAStreamWithManyRecordsIsReadInParts(t *testing.T) {
	o := played()
	dir := o.save(t, t.TempDir())
	d, err := survey(dir, filepath.Join(dir, streamsName))
	must(t, err)
	d.maxSpans = 1
	if groups := d.groups(d.traces[0]); len(groups) != 2 {
		t.Fatalf("the groups are %q, want one for each room", groups)
	}
	for room, err := range d.rooms() {
		if err != nil || !same(room.Entries, o.want[room.Name]) {
			t.Errorf("room %q has %q, %v", room.Name, room.Entries, err)
		}
		delete(o.want, room.Name)
	}
	if len(o.want) > 0 {
		t.Errorf("%q were not read", o.want)
	}
}

func TestABadByteHarmsOnlyItsOwnRoom(t *testing.T) {
	t.Parallel()
	o := played()
	dir := o.save(t, t.TempDir())
	var harmed int
	for at, owner := range o.owners {
		bad := slices.Clone(o.block)
		bad[at] ^= 1 << (at % 8)
		put(t, dir, blockPath, bad)
		rooms, listDamaged := check(t, dir)
		if listDamaged || len(rooms) != len(o.want) {
			t.Fatalf("byte %d: read %d rooms; the list is damaged: %v", at, len(rooms), listDamaged)
		}
		for name, want := range o.want {
			switch r := rooms[name]; {
			case r.Damage != "" && name == owner:
				harmed++
			case r.Damage != "" || !same(r.Entries, want):
				t.Fatalf("byte %d, of room %q: room %q has %q and damage %q", at, owner, name, r.Entries, r.Damage)
			}
		}
	}
	// Only a live record's own bytes count, and not those of its frame.
	var live int
	for _, r := range slices.Concat(
		records(cave, 0, 0, 0, "charter", "a state of several chunks"), records(cave, 0, 0, 0, "\x83 gold"),
		records(tower, 0, 0, 0, "tower"), records(tower, 0, 0, 0, "left"),
	) {
		live += len(r)
	}
	if harmed != live {
		t.Errorf("%d bytes harm a room, want the %d of live records", harmed, live)
	}
}

func TestRecordsAreFoundBeyondAHole(t *testing.T) {
	o := newOldStore()
	o.append(cave, flagSnapshot, "cave")
	from := len(o.block) - frameHash
	o.append(crypt, flagSnapshot, "all of this room is in the hole")
	to := len(o.block) + frameHead
	o.append(tower, flagSnapshot, "tower")
	clear(o.block[from:to])

	rooms, _ := check(t, o.save(t, t.TempDir()))
	for _, name := range []string{cave, tower} {
		if r := rooms[name]; r.Damage != "" || !same(r.Entries, o.want[name]) {
			t.Errorf("beside the hole: %+v", r)
		}
	}
	if r := rooms[crypt]; r.Damage != "its snapshot is lost" || r.Entries != nil {
		t.Errorf("in the hole: %+v", r)
	}
}

func TestALostEndIsDamageOnlyIfItWasAcknowledged(t *testing.T) {
	t.Parallel()
	o := played()
	acknowledged := len(o.block) - frameHash
	o.store(cave, 0, "a batch that a crash interrupted")
	dir := o.save(t, t.TempDir())
	for size := range len(o.block) + 1 {
		put(t, dir, blockPath, o.block[:size])
		if size >= len(o.block)-frameHash { // it was stored, and the crash came before the witness heard of it
			journals{tower: o.want[tower], cave: append(slices.Clone(o.want[cave]), "a batch that a crash interrupted")}.areRead(t, dir)
		} else if size >= acknowledged {
			o.want.areRead(t, dir)
		} else if rooms, _ := check(t, dir); rooms[tower].Damage == "" {
			t.Fatalf("cut to %d bytes, the tower is called whole", size)
		}
	}
}

func TestADamagedSnapshotLeavesTheStateBeforeIt(t *testing.T) {
	o := played()
	o.block[bytes.Index(o.block, []byte("a state"))]++
	rooms, _ := check(t, o.save(t, t.TempDir()))
	if r := rooms[cave]; !strings.Contains(r.Damage, "whole only up to batch 2") || !same(r.Entries, []string{"charter", "a first state", "replaced"}) {
		t.Errorf("the cave has %q and damage %q", r.Entries, r.Damage)
	}
}

func TestARoomStaysDeletedThoughNATSMislaidThePurge(t *testing.T) {
	o := played()
	o.version++
	o.slots[cave] = slot{kind: kindRoom, version: o.version, life: o.version, room: cave} // its deletion has only begun
	delete(o.slots, tower)
	journals{}.areRead(t, o.save(t, t.TempDir()))
}

func TestEitherCopyOfTheWitnessIsEnough(t *testing.T) {
	o := played()
	for _, name := range witnessNames {
		for _, harmed := range [][]byte{nil, make([]byte, 4*slotSize), o.witness()[:700], newOldStore().witness()[:slotSize-1]} {
			dir := o.save(t, t.TempDir())
			put(t, dir, name, harmed)
			o.want.areRead(t, dir)
		}
	}
}

func TestRoomsThatADamagedListLacksAreKeptAsDamaged(t *testing.T) {
	o := played()
	holed := o.witness()
	holed[slotSize+3]++
	holed[2*slotSize+3]++
	for what, witness := range map[string][]byte{
		"lost": nil, "cut": o.witness()[:slotSize], "holed": holed, "older than the streams": newOldStore().witness(),
	} {
		dir := o.save(t, t.TempDir())
		put(t, dir, "witness.a", witness)
		put(t, dir, "witness.b", witness)
		rooms, listDamaged := check(t, dir)
		if !listDamaged || len(rooms) != len(o.want) {
			t.Errorf("%s: read %d rooms; the list is damaged: %v", what, len(rooms), listDamaged)
		}
		for name, want := range o.want {
			if r := rooms[name]; r.Damage == "" || !same(r.Entries, want) {
				t.Errorf("%s: room %q has %q and damage %q", what, name, r.Entries, r.Damage)
			}
		}
	}
}

func TestARoomDeletedAfterTheWitnessWasCopiedIsRefused(t *testing.T) {
	o := played()
	o.purge(cave, len(o.live[cave]))
	if rooms, _ := check(t, o.save(t, t.TempDir())); !strings.Contains(rooms[cave].Damage, "purged") {
		t.Errorf("the cave is %+v", rooms[cave])
	}
}

func TestRoomsWithoutStreamsAreDamagedAndNotAbsent(t *testing.T) {
	dir := played().save(t, t.TempDir())
	must(t, os.RemoveAll(filepath.Join(dir, streamsName)))
	if rooms, _ := check(t, dir); !Pending(dir) || rooms[cave].Damage == "" || rooms[tower].Damage == "" {
		t.Errorf("the rooms are %+v; pending: %v", rooms, Pending(dir))
	}
}

func FuzzBlock(f *testing.F) {
	f.Add(played().block)
	f.Fuzz(func(t *testing.T, data []byte) {
		var p replay
		for found := range newBlock("ROOMS_0", 1, data).finds() {
			if _, ok := parseRecord(data[found.start:found.end]); ok == found.tombstone {
				t.Fatalf("bytes %d to %d are not what was found", found.start, found.end)
			}
			p.add(found.record)
		}
		if room := p.room("", 1); (room.Damage == "") != (p.whole > 0) {
			t.Fatalf("whole up to %d, with damage %q", p.whole, room.Damage)
		}
	})
}

func FuzzEntries(f *testing.F) {
	f.Add([]byte("\x03abc\x00\x01d"))
	f.Fuzz(func(t *testing.T, body []byte) {
		entries, ok := splitEntries(body)
		if size := len(slices.Concat(entries...)) + len(entries); size > len(body) || !ok && size > 0 {
			t.Fatalf("%d bytes gave %q, %v", len(body), entries, ok)
		}
	})
}

func FuzzSlot(f *testing.F) {
	f.Add(played().witness()[slotSize:])
	f.Fuzz(func(t *testing.T, data []byte) {
		var b [slotSize]byte
		copy(b[:], data)
		s := parseSlot(&b)
		if again := parseSlot((*[slotSize]byte)(s.bytes())); again != s {
			t.Fatalf("%+v is read back as %+v", s, again)
		}
	})
}
