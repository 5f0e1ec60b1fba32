package format1

import (
	"iter"
	"maps"
	"os"
	"slices"

	"github.com/warren/warren/internal/server/store/db"
)

// maxSpans is how many records' positions are held at once: 24 MiB. A stream with more is scanned several times.
const maxSpans = 2 << 20

// A directory is a data directory of format 1 that has been surveyed. It holds a few words for each room, and no record.
type directory struct {
	streams  [streamCount]stream
	traces   [streamCount]map[string]*trace
	witness  witness
	maxSpans int
}

// A trace is what a stream shows of a room.
type trace struct {
	records  int
	life     uint64 // of its last record
	sequence uint64 // likewise
	// purged says that its last record has been. Only removing a room does that, since a snapshot outlives what it replaces.
	purged bool
}

// survey reads a witness and the streams that belong to it.
func survey(witnessDir, jetstream string) (d *directory, err error) {
	d = &directory{maxSpans: maxSpans}
	if d.witness, err = readWitness(witnessDir); err != nil {
		return nil, err
	}
	for i := range streamCount {
		if d.streams[i], err = findStream(jetstream, i); err != nil {
			return nil, err
		}
		if d.traces[i], err = traceRooms(d.streams[i]); err != nil {
			return nil, err
		}
		for _, t := range d.traces[i] {
			if !t.purged && t.life > d.witness.version { // the witness is older than the streams
				d.witness.partial = true
			}
		}
	}
	for name := range d.witness.rooms {
		if i, _ := placeOf(name); d.traces[i][name] == nil {
			d.traces[i][name] = &trace{}
		}
	}
	return d, nil
}

func traceRooms(s stream) (map[string]*trace, error) {
	traces, bySequence := map[string]*trace{}, map[uint64]*trace{}
	return traces, s.scan(func(_ uint32, f find) {
		if f.tombstone {
			if t := bySequence[f.sequence]; t != nil {
				t.purged = true
			}
			return
		}
		t := traces[string(f.record.room)]
		if t == nil {
			t = &trace{}
			traces[string(f.record.room)] = t
		}
		delete(bySequence, t.sequence)
		*t = trace{records: t.records + 1, life: f.record.life, sequence: f.sequence}
		if f.sequence != 0 {
			bySequence[f.sequence] = t
		}
	})
}

// expected returns the life that a room has and how far it was acknowledged, or zero if there is no such room.
//
// Records of a life that the witness does not hold are those of a room that was removed, unless
// the witness may have forgotten it. Then nobody knows where the room's journal should end.
func (d *directory) expected(name string, t *trace) slot {
	known := d.witness.rooms[name]
	if d.witness.partial && !t.purged && t.life > known.life {
		return slot{life: t.life, number: unknown}
	}
	return known
}

// rooms yields every room that exists, whole or damaged.
func (d *directory) rooms() iter.Seq2[db.Imported, error] {
	return func(yield func(db.Imported, error) bool) {
		for i, s := range d.streams {
			for _, group := range d.groups(d.traces[i]) {
				if more, err := d.yieldGroup(s, d.traces[i], group, yield); !more {
					if err != nil {
						yield(db.Imported{}, err)
					}
					return
				}
			}
		}
	}
}

func (d *directory) yieldGroup(s stream, traces map[string]*trace, names []string, yield func(db.Imported, error) bool) (more bool, err error) {
	spans, err := locate(s, traces, names)
	if err != nil {
		return false, err
	}
	reader := &spanReader{stream: s, files: map[uint32]*os.File{}}
	defer reader.closeDownTo(0)
	for _, name := range names {
		room, err := d.load(reader, name, traces[name], spans[name])
		if err != nil || exists(room) && !yield(room, nil) {
			return false, err
		}
	}
	return true, nil
}

// groups divides a stream's rooms so that each group's spans fit in memory.
func (d *directory) groups(traces map[string]*trace) (groups [][]string) {
	var records int
	for _, name := range slices.Sorted(maps.Keys(traces)) {
		t := traces[name]
		if d.expected(name, t).life == 0 {
			continue
		}
		if len(groups) == 0 || records+t.records > d.maxSpans {
			groups, records = append(groups, nil), 0
		}
		last := len(groups) - 1
		groups[last], records = append(groups[last], name), records+t.records
	}
	return groups
}

// locate finds the records of some rooms. It includes those that a snapshot replaced and
// NATS has yet to clear, since they are the last whole state if that snapshot is damaged.
func locate(s stream, traces map[string]*trace, names []string) (map[string][]span, error) {
	spans := make(map[string][]span, len(names))
	for _, name := range names {
		spans[name] = make([]span, 0, traces[name].records)
	}
	return spans, s.scan(func(block uint32, f find) {
		if list, wanted := spans[string(f.record.room)]; wanted && !f.tombstone {
			spans[string(f.record.room)] = append(list, span{block, uint32(f.start), uint32(f.end - f.start)})
		}
	})
}

// load replays a room, and holds it against the witness.
func (d *directory) load(reader *spanReader, name string, t *trace, spans []span) (db.Imported, error) {
	known := d.expected(name, t)
	var p replay
	for _, at := range spans {
		data, err := reader.read(at)
		if err != nil {
			return db.Imported{}, err
		}
		if r, ok := parseRecord(data); ok && r.life == known.life {
			p.add(r)
		}
	}
	room := p.room(name, known.number)
	switch {
	case known.number == unknown:
		room.Damage = "the note of what it had stored is lost"
	case room.Damage == "" && p.whole != 0 && t.purged:
		room.Damage = "it is on the list of rooms, but its records were purged"
	}
	return room, nil
}
