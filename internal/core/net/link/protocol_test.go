package link

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// A golden is what the code writes, and a check of what it reads.
type golden struct {
	written []byte
	reads   func(data []byte) bool
}

// both is the golden of a value with a parser.
func both[T any](v T, marshal func(*T) []byte, parse func([]byte) (T, error)) golden {
	return golden{marshal(&v), func(data []byte) bool {
		got, err := parse(data)
		return err == nil && reflect.DeepEqual(got, v)
	}}
}

func sixteen(b byte) [16]byte { return [16]byte(bytes.Repeat([]byte{b}, 16)) }

func sealed(keys wire.Keys, server bool, frame []byte, long bool) golden {
	return golden{wire.NewSeal(keys, server).Seal(nil, frame, long), func(data []byte) bool {
		got, err := wire.NewSeal(keys, !server).Open(data)
		return err == nil && bytes.Equal(got, frame)
	}}
}

func firstPacket() golden {
	l, sync := New(time.Second, new(plainCargo), Options{Stamps: true}), wire.Numbered(wire.MsgSync, 1)
	l.Send(Control, sync)
	l.SendLoose(time.Second, []byte("hi"))
	l.Push()
	return golden{l.Next(time.Second, nil), func(data []byte) bool {
		l := New(0, new(plainCargo), Options{})
		err := l.Receive(0, data)
		stamp, _ := l.TakeStamp()
		return err == nil && stamp.Theirs == time.Second && bytes.Equal(l.Peek(Control), sync) && string(l.PeekLoose()) == "hi"
	}}
}

func cargoPacket() golden {
	l := New(0, &plainCargo{due: true}, Options{})
	l.SendLoose(0, []byte("hi"))
	return golden{l.Next(0, nil), func(data []byte) bool {
		l := New(0, new(plainCargo), Options{})
		return l.Receive(0, data) == nil && string(l.PeekLoose()) == "hi"
	}}
}

func ackPacket(t *testing.T) golden {
	cargo := new(plainCargo)
	sender, receiver := New(0, cargo, Options{}), New(0, new(plainCargo), Options{})
	for seq := 1; seq <= 4; seq++ {
		cargo.due = true
		if packet := sender.Next(0, nil); seq != 3 {
			if err := receiver.Receive(0, packet); err != nil {
				t.Fatal(err)
			}
		}
	}
	return golden{receiver.Next(6*ms, nil), func(data []byte) bool { return sender.Receive(6*ms, data) == nil && cargo.delivered == 3 }}
}

func titles(s *schema.Schema, sent ...ownership.Message) golden {
	batch, _ := ownership.Marshal(7, sent)
	return golden{batch, func(data []byte) bool {
		zone, got, err := ownership.Parse(data, s)
		if err != nil || len(got) != len(sent) {
			return false
		}
		again, _ := ownership.Marshal(zone, got)
		return bytes.Equal(again, batch)
	}}
}

// rat returns a game of one kind, and the estate of a rat that has run a command.
func rat(t *testing.T) (*schema.Schema, *ownership.Estate) {
	s, err := schema.Compile(schema.Game{Name: "caves", Kinds: []schema.KindDef{
		{Name: "rat", Control: schema.ZoneMaster, Fields: []schema.Field{{Name: "HP", Type: schema.Uint8}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	e := &ownership.Estate{Kind: s.Kinds[0], Value: s.Kinds[0].New(), Ran: ownership.Ran{2: {9}}}
	e.Mark.Tick, e.Value.State.Codes[0] = 50, 40
	return s, e
}

// replacedMaster is the reigns of a room whose first master went Away 2 s ago.
func replacedMaster() golden {
	var room ledger.Ledger
	var reigns ledger.Reigns
	ada := room.Seat(ledger.Member{Name: "ada"}, 8)
	room.Seat(ledger.Member{Name: "bo"}, 8)
	reigns.Watch(0, &room.Proposed, ledger.Record{Member: *ada}, func() { room.Propose(ledger.Away, ada.ID) })
	return golden{reigns.Marshal(2 * time.Second), func(data []byte) bool {
		var got ledger.Reigns
		err := got.Parse(2*time.Second, data)
		return err == nil && got.Judge(2*time.Second, &room.Proposed, 0, ada.ID, 1) == ledger.Current
	}}
}

func goldens(t *testing.T) map[string]golden {
	keys := wire.Keys{Conn: 7, Up: sixteen(0x22), Down: sixteen(0x33)}
	hello := wire.Hello{Game: "g", Room: "cave", Schema: []byte{0xaa, 0xbb}, Settings: wire.Settings{Mode: wire.Hub}, Name: "ada"}
	welcome := wire.Welcome{Member: 1, Room: "cave", Secret: sixteen(0x11), Keys: keys, Settings: wire.Settings{Mode: wire.Hub, Seats: 256, Rate: 10, FarEvery: 25}}
	labels := wire.Labels{{Key: "map", Value: "1"}}
	event := wire.Event{Type: 1, From: 2, Epoch: 3, Audience: wire.Named, To: []wire.MemberID{1, 4}, Payload: []byte("hi")}
	var room ledger.Ledger
	ada := room.Seat(ledger.Member{Name: "ada"}, 8).ID
	room.Propose(ledger.Away, ada)
	game, estate := rat(t)
	placed, term := wire.PlacedID(7, 3), wire.Term{Epoch: 4}
	command := wire.Event{
		Type: 1, From: 2, Epoch: 5, Zone: 7, Audience: wire.Owner, Payload: []byte("hi"),
		Command: wire.Command{Entity: placed, Term: term, Number: 9, After: 8, InOrder: true},
	}
	returned := wire.Event{Type: 1, From: 1, Audience: wire.Returned, To: []wire.MemberID{2}, Command: wire.Command{Number: 9}, Payload: []byte{}}
	note := func(n wire.Note) golden { return both(n, (*wire.Note).Marshal, wire.ParseNote) }
	record := func(r ledger.Record) golden { return both(r, (*ledger.Record).Marshal, ledger.ParseRecord) }

	all := map[string]golden{
		"hello":   both(hello, (*wire.Hello).Marshal, wire.ParseHello),
		"welcome": both(welcome, (*wire.Welcome).Marshal, wire.ParseWelcome),
		"end": {wire.MarshalEnd(wire.Errorf(wire.ErrRoomFull, "full")), func(data []byte) bool {
			return errors.Is(wire.ParseEnd(data), wire.ErrRoomFull)
		}},
		"redirect": both(wire.Redirect{URL: "ws://b"}, (*wire.Redirect).Marshal, wire.ParseRedirect),
		"nodes":    both([]string{"ws://a", "ws://b"}, func(urls *[]string) []byte { return wire.MarshalNodes(*urls) }, wire.ParseNodes),
		"query":    both(wire.Query{Game: "g", Version: 1, Labels: labels, Limit: 100}, (*wire.Query).Marshal, wire.ParseQuery),
		"listing":  both(wire.Listing{Name: "cave", Labels: labels, Seats: 8, Members: 2}, (*wire.Listing).Marshal, wire.ParseListing),
		"relay": {append(wire.AppendRelay(nil, 300), 1, 2), func(data []byte) bool {
			id, packet, err := wire.ParseRelay(data)
			return err == nil && id == 300 && bytes.Equal(packet, []byte{1, 2})
		}},
		"sealed-short":   sealed(keys, false, []byte{1, 2}, false),
		"sealed-long":    sealed(keys, true, []byte{wire.FrameConfirm}, true),
		"packet-first":   firstPacket(),
		"packet-ack":     ackPacket(t),
		"event":          both(event, (*wire.Event).Marshal, wire.ParseEvent),
		"event-timed":    both(wire.Event{Type: 1, From: 2, At: 90 * time.Second, Payload: []byte("hi")}, (*wire.Event).Marshal, wire.ParseEvent),
		"packet-cargo":   cargoPacket(),
		"sync":           {wire.Numbered(wire.MsgSync, 300), func(data []byte) bool { return wire.Number(data) == 300 }},
		"record-joined":  both(ledger.Record{Epoch: 1, Member: ledger.Member{ID: ada, Name: "ada"}}, (*ledger.Record).Marshal, ledger.ParseRecord),
		"record-away":    both(ledger.Record{Epoch: 2, Op: ledger.Away, Member: ledger.Member{ID: ada}}, (*ledger.Record).Marshal, ledger.ParseRecord),
		"record-moved":   record(ledger.Record{Epoch: 3, Op: ledger.Moved, Member: ledger.Member{ID: ada, Zone: 7}}),
		"record-partied": record(ledger.Record{Epoch: 5, Op: ledger.Partied, Member: ledger.Member{ID: 2}, With: ada}),
		"command":        both(command, (*wire.Event).Marshal, wire.ParseEvent),
		"returned":       both(returned, (*wire.Event).Marshal, wire.ParseEvent),
		"note-enter":     note(wire.Note{Verb: wire.Enter, Number: 7}),
		"note-held-by":   note(wire.Note{Verb: wire.HeldBy, Member: 2, Entity: placed, Number: 1}),
		"note-kick":      note(wire.Note{Verb: wire.Kick, Member: 2, Text: "hi"}),
		"ask":            titles(game, ownership.Ask{ID: placed, Heir: 2, Term: term}),
		"yield":          titles(game, ownership.Yield{ID: placed, Heir: 2, Term: term, Estate: estate}),
		"rulings": titles(game,
			ownership.Grant{ID: placed, Owner: 2, Term: wire.Term{Epoch: 5, Handovers: 1}},
			ownership.Tombstone{ID: placed + 1, Owner: 1, Term: term},
			ownership.Grant{ID: ownership.Level, Owner: 1, Term: wire.Term{Epoch: 5, Handovers: 2}}),
		"routed": {wire.Numbered(wire.MsgRouted, 9), func(data []byte) bool { return wire.Number(data) == 9 }},
		"served": {wire.Numbered(wire.MsgServed, 3), func(data []byte) bool { return wire.Number(data) == 3 }},
		"ledger": both(room.Proposed, (*ledger.State).Marshal, ledger.ParseState),
		"reigns": replacedMaster(),
	}
	maps.Copy(all, objectGoldens(t))
	return all
}

func objectGoldens(t *testing.T) map[string]golden {
	s, err := schema.Compile(schema.Game{Name: "caves", Objects: []schema.ObjectDef{{Name: "crate", Fields: []schema.Field{{Name: "HP", Type: schema.Uint8}}}}})
	if err != nil {
		t.Fatal(err)
	}
	crate := func(index int, hp uint64) object.Edit {
		return object.Edit{Key: object.Key{Type: s.Objects[0], Index: index}, Value: object.Encode(s.Objects[0], schema.Part{Codes: []uint64{hp}})}
	}
	was, edits := crate(7, 40), []object.Edit{crate(7, 41), {Key: crate(9, 0).Key}}
	commit := object.Commit{Round: 1, Number: 2, Stay: 3, Reads: []object.Read{{Key: was.Key, Digest: was.Value.Digest()}}, Edits: edits}
	var table object.Table
	if err := table.Apply(object.Standpoint{}, []object.Edit{was, crate(12, 41)}, nil); err != nil {
		t.Fatal(err)
	}
	return map[string]golden{
		"commit": both(commit, (*object.Commit).Marshal, func(msg []byte) (object.Commit, error) {
			return object.ParseCommit(msg, s, func(int) error { return nil })
		}),
		"edits": {object.MarshalEdits(2, edits), func(data []byte) bool {
			number, got, err := object.ParseEdits(data, s)
			return err == nil && number == 2 && reflect.DeepEqual(got, edits)
		}},
		"rewind": both(object.Rewind{Round: 2, Applied: 1}, (*object.Rewind).Marshal, object.ParseRewind),
		"page": {table.AppendPages(nil, object.Scope{})[0], func(data []byte) bool {
			got := object.Shelves{}
			return got.ReadPage(data, s) == nil && got[0].Len() == 2 && got.Get(crate(12, 0).Key) == crate(12, 41).Value
		}},
	}
}

// goldenEntry is a name and a comment, and then indented lines of hex.
var goldenEntry = regexp.MustCompile(`(?m)^([a-z-]+) +#.*\n((?:  [0-9a-f ]+\n)+)`)

func TestGoldenPacketsInTheSpecificationMatchTheCode(t *testing.T) {
	var page string
	for _, name := range []string{"../../../../docs/internals/protocol.md", "testdata/golden.txt"} {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		page += strings.ReplaceAll(string(data), "\r", "")
	}
	if title := fmt.Sprintf("# The wire protocol, version %d\n", wire.Version); !strings.HasPrefix(page, title) {
		t.Errorf("the page should begin %q", title)
	}
	unseen := goldens(t)
	for _, entry := range goldenEntry.FindAllStringSubmatch(page, -1) {
		name := entry[1]
		g, known := unseen[name]
		delete(unseen, name)
		specified, err := hex.DecodeString(strings.Join(strings.Fields(entry[2]), ""))
		switch {
		case !known || err != nil:
			t.Errorf("%s: unknown, given twice, or not hex: %v", name, err)
		case !bytes.Equal(g.written, specified):
			t.Errorf("%s: the code writes % x", name, g.written)
		case !g.reads(specified):
			t.Errorf("%s: the code reads it as something else", name)
		}
	}
	for name := range unseen {
		t.Errorf("%s is in neither the page nor testdata", name)
	}
}
