package stories_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/lab/virtual"
)

const cryptKey = "crypt/friday"

func (s *scene) saves() []journal.Save { return s.lab.Server().Store.Saves(cryptKey) }

// tamper stores a batch behind the server's back.
func (s *scene) tamper(b journal.Batch) {
	store := s.lab.Server().Store
	_, err := store.Open(cryptKey)
	must(s.t, err)
	store.Append(cryptKey, b, func(error) {})
	store.Release(cryptKey)
}

func (s *scene) leave(r *warren.Room) {
	s.t.Helper()
	must(s.t, r.Leave())
	s.Settle()
}

func coins(n int) map[int]Purse { return map[int]Purse{0: {Coins: n}} }

func TestAbsentMembersSavesTakeNoMemoryAndNoneOfTheRoomsLimit(t *testing.T) {
	t.Parallel()
	players := 1100 // of 64 KiB each, which is past the room's 64 MiB
	if testing.Short() {
		players = 40
	}
	s := newCrypt(t, warren.Hub)
	s.configure(byName)
	s.Join(crypt, s.as("warden"))
	memory := func() int64 {
		s.Run(time.Second)
		used, _ := s.lab.Server().Rooms().Memory()
		return used
	}
	before := memory()
	for i := range players {
		r := s.Join(crypt, s.as(fmt.Sprint("player ", i)))
		s.apply(r, secrets.Put(0, Parcel{noise(64<<10 + i)}))
		must(t, r.Leave())
	}
	if grown := memory() - before; grown > 256 { // a mark alone would be 64 for each
		t.Errorf("the room has grown by %d bytes", grown)
	}
	want(t, "saves", len(s.saves()), players)
	if size := s.lab.Server().Store.SizeOf(cryptKey); size > 256<<10 {
		t.Errorf("the journal has %d bytes", size)
	}
	first := s.Join(crypt, s.as("player 0"))
	want(t, "the first has its save", bytes.Equal(secrets.Get(first, 0).Data, noise(64<<10)), true)
}

func TestOnlyTheMemberWhoHoardsIsRefused(t *testing.T) {
	heavy(t)
	s := newCrypt(t, warren.Hub)
	eve, ada := s.pair()
	edits := make([]warren.Edit, 50_000)
	for first := 0; first < 250_000; first += len(edits) {
		for i := range edits {
			edits[i] = purses.Put(first+i, Purse{Coins: 1})
		}
		s.apply(eve, edits...)
	}
	wantError(t, s.attempt(eve, purses.Put(250_000, Purse{Coins: 1})), warren.ErrTooLarge, "this member", "250,000")
	s.apply(eve, purses.Put(0, Purse{Coins: 2}), tallies.Put(0, Tally{1}))
	s.apply(ada, purses.Put(0, Purse{Coins: 3}), tallies.Put(1, Tally{1}))

	// Five seated members have more between them than the room may.
	large := Parcel{noise(4<<20 - 100)}
	for range 5 {
		r := s.join("hoarder")
		for i := range 4 {
			s.apply(r, secrets.Put(i, large))
		}
		wantError(t, s.attempt(r, secrets.Put(4, Parcel{noise(1000)})), warren.ErrTooLarge, "this member", "16 MiB")
	}
	s.apply(ada, secrets.Put(0, large))
	s.apply(ada, murals.Put(0, large))
}

// Each round a player comes back, counts its visit, and goes, while the server dies or its store fails at any moment.
func TestASaveIsNeverLostOrOldWhateverBecomesOfTheServer(t *testing.T) {
	for seed := range uint64(12) {
		s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed + seed, Conditions: wired, StoreLag: 150 * ms, SeatTime: 3 * time.Second})
		s.game = crypt
		s.configure(byName)
		random, server := rand.New(rand.NewPCG(*storySeed, seed)), s.lab.Server()
		if seed%2 == 0 {
			s.Join(crypt, s.as("warden")) // or else the room is unloaded in between
		}
		visits, ids := map[string]int{}, map[string]warren.MemberID{}
		for range 40 {
			name := []string{"ada", "bo"}[random.IntN(2)]
			r := s.Join(crypt, s.as(name))
			if ids[name] == 0 {
				ids[name] = r.Me()
			}
			want(t, name+"'s ID", r.Me(), ids[name])
			want(t, name+"'s visits", purses.Get(r, 0).Coins, visits[name])
			if visits[name]++; random.IntN(5) == 0 {
				visits[name] = 0 // so that its save must be removed
			}
			s.apply(r, purses.Put(0, Purse{Coins: visits[name]}))
			must(t, r.Leave())
			s.Run(time.Duration(random.IntN(250)) * ms)
			switch random.IntN(4) {
			case 0:
				s.StopServer()()
			case 1:
				server.StoreErr = journal.ErrUnavailable
				s.Run(200 * ms)
				server.StoreErr = nil
			}
		}
	}
}

func TestAMemberWhoLeavesWhileItsNewProcessKnocksLosesNothing(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	s.settings.Moderated = true
	s.configure(byName)
	ada, first := s.Join(crypt, s.as("ada")), s.Join(crypt, s.as("bo"))
	s.apply(first, purses.Put(0, Purse{Coins: 1}))
	s.leave(first)

	// Two processes knock with the same save. One is let in, plays and leaves before the other is.
	var knocks []warren.Knock
	ada.OnKnock(func(k warren.Knock) { knocks = append(knocks, k) })
	quick := s.lab.NewMember()
	played := false
	s.OnFrame(func() {
		if len(knocks) == 2 {
			must(t, knocks[1].Admit())
			knocks = append(knocks, knocks[1])
		}
	})
	slow := s.lab.NewMember()
	slow.Meanwhile = func() {
		s.within(time.Second, "the slow one knocks", func() bool { return len(knocks) == 1 })
		r, err := quick.JoinDuringPlay(crypt, s.as("bo"))
		must(t, err)
		done := commit(t, r, purses.Put(0, Purse{Coins: 2}))
		s.within(time.Second, "the commit is done", done.answered)
		must(t, errors.Join(done.outcome(), r.Leave()))
		s.Run(time.Second)
		must(t, knocks[0].Admit())
		played = true
	}
	bo, err := slow.JoinDuringPlay(crypt, s.as("bo"))
	must(t, err)
	want(t, "the other played first", played, true)
	want(t, "bo's ID", bo.Me(), first.Me())
	holds(t, purses, coins(2), bo)
}

func TestAMemberWhoLeavesWhileASaveIsReadForItLosesNothing(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	old := s.join("ada")
	s.apply(old, purses.Put(0, Purse{Coins: 5}))
	s.configure(byName) // so her subject is new to the room, and has to be looked up
	s.Settle()
	server := s.lab.Server()
	server.OnReadSave = func() error { return server.Rooms().Dismiss(cryptKey, "") }
	o := s.as("ada")
	o.Ticket = old.Ticket()
	ada := s.Join(crypt, o)
	holds(t, purses, coins(5), ada)

	server.OnReadSave = nil
	s.leave(ada)
	holds(t, purses, coins(5), s.Join(crypt, s.as("ada")))
}

func TestASaveThatCannotBeReadRefusesItsMemberAlone(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada, bo := s.pair()
	s.apply(ada, purses.Put(0, Purse{Coins: 1}))
	s.apply(bo, purses.Put(0, Purse{Coins: 2}))
	s.storedOnceEmpty(ada, bo)
	good, others := s.saves()[0], s.saves()[1]

	for _, data := range [][]byte{good.Data[:1], good.Data[:29], good.Data[:len(good.Data)-3], others.Data} {
		s.tamper(journal.Batch{Saves: []journal.Save{{Member: good.Member, Data: data}}, Vacant: true})
		_, err := s.tryTicket("ada", ada.Ticket())
		wantError(t, err, warren.ErrRefused, "save of member 1", "cannot be read")
		want(t, "the damaged save is untouched", bytes.Equal(s.saves()[0].Data, data), true)
	}
	s.tamper(journal.Batch{Saves: []journal.Save{good}, Vacant: true})
	holds(t, purses, coins(2), s.rejoin("bo", bo.Ticket()))

	server, failures := s.lab.Server(), 3
	server.OnReadSave = func() error { return journal.ErrDamaged }
	_, err := s.tryTicket("ada", ada.Ticket())
	wantError(t, err, warren.ErrRefused, "save of member 1", "damaged")
	server.OnReadSave = func() error {
		if failures--; failures >= 0 {
			return journal.ErrUnavailable
		}
		return nil
	}
	holds(t, purses, coins(1), s.rejoin("ada", ada.Ticket()))
}

func TestATicketAndASubjectMustBeOfOneAbsentMember(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	s.configure(byName)
	ada, bo := s.Join(crypt, s.as("ada")), s.Join(crypt, s.as("bo"))
	s.apply(ada, purses.Put(0, Purse{Coins: 1}))
	s.apply(bo, purses.Put(0, Purse{Coins: 2}))
	s.storedOnceEmpty(ada, bo)
	for _, name := range []string{"bo", "eve"} {
		o := s.as(name)
		o.Ticket = ada.Ticket()
		_, err := s.TryJoin(crypt, o)
		wantError(t, err, warren.ErrRefused, "different members")
	}
	o := s.as("ada")
	o.Ticket = ada.Ticket()
	holds(t, purses, coins(1), s.Join(crypt, o))
}

// The first release stored this room, once ada, bo and cy had left it with 1, 2 and no coins.
const (
	releasedJournal = `
gAF6j1DlGkHf2a6+FPV7SJLCIkNUkggTHX43hVNFTR21KQ3gtrOq94cAC7AdY3J5cHRs1naG91bMRyMwsbS3M6KwUkKGkgAgCxOYW1lbClqDe5p0zkCQ4/kCa0N7q3MkI5GYWNpbmdFYKSFDSQAQBYnMLaythS1Bvc06ZyBIcfyBcbW9hbjagsTe6umjJTrGbWFsdGFyuynWM2trq5MLZFxEYXRhISaXa4Ork5subUNvaW5z0kAEAWJze6MrYzc5srG5MrplxEYXRhISaXa6MLY2PMWU6xmt1cm6rKdYygIIcOmA
Acf3zf3UxvMEfYA= gqA= GEQYAD4= gko= GNBgAABg gkw= GNBgAACg hgH245rAv4H7husB hgLn9aO2jqKtsRE= hgPyitec9dnt2iQ=
h3TjmxVLWhOkucLAyF0n4+jrDewL+Aax9qA= hyXYwGRT268JL5R8Ny0roDARYrUQ5sj658A= h5y7QCmFcoqxVy6S4B22cBQktbbPU5XFcuA= gYadrrsF As/g`
	releasedTicket = "wt1_GnlmjmeUyvrC8AAAAAHrDewL-Aax9nrQi9SHG8DfWBbWCryLwBg"
)

func (s *scene) loadReleasedJournal() {
	b := journal.Batch{Snapshot: true, Vacant: true, HasObjects: true}
	for text := range strings.FieldsSeq(releasedJournal) {
		entry, err := base64.StdEncoding.DecodeString(text)
		must(s.t, err)
		b.Entries = append(b.Entries, entry)
	}
	s.tamper(b)
}

func TestAJournalWithAbsentMembersInsideIsTidiedAsItLoads(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	s.loadReleasedJournal()
	di := s.join("di")
	holds(t, tallies, map[int]Tally{0: {7}}, di)
	want(t, "saves", len(s.saves()), 2)
	holds(t, purses, coins(1), s.rejoin("ada", releasedTicket))

	s.configure(byName)
	holds(t, purses, coins(2), s.Join(crypt, s.as("bo")))
	want(t, "cy's ID", s.Join(crypt, s.as("cy")).Me(), 3)
}

func (s *scene) openOffline() *host.Offline {
	s.t.Helper()
	o, err := host.OpenOffline("friday", s.lab.Server().Store.Entries(cryptKey), s.saves())
	must(s.t, err)
	return o
}

func privateOf(id wire.MemberID) object.Scope {
	return object.Standpoint{Member: id}.Scope(schema.Private)
}

// copyPrivate gives one member of a room that is not hosted another's objects in place of its own.
func copyPrivate(t *testing.T, o *host.Offline, from, to wire.MemberID) {
	must(t, o.Objects.Unpack(privateOf(to), o.Schema, o.Objects.Pack(privateOf(from), o.Schema), func(object.Usage) error { return nil }))
}

func TestSavesMayBeMendedWithNoServer(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	s.loadReleasedJournal()
	di := s.join("di")
	_, err := s.openOffline().Batch()
	want(t, "a room with a member is refused", err != nil && strings.Contains(err.Error(), "has members"), true)
	s.storedOnceEmpty(di)

	o := s.openOffline()
	copyPrivate(t, o, 1, 5)
	_, err = o.Batch()
	want(t, "a stranger's objects are refused", err != nil && strings.Contains(err.Error(), "member 5"), true)

	o = s.openOffline()
	copyPrivate(t, o, 1, 3) // cy has only a subject
	copyPrivate(t, o, 2, 4) // and di only a ticket
	o.Objects.Drop(privateOf(2))
	b, err := o.Batch()
	must(t, err)
	s.tamper(b)
	want(t, "saves", len(s.saves()), 3)
	holds(t, purses, coins(1), s.rejoin("ada", releasedTicket))
	holds(t, purses, coins(2), s.rejoin("di", di.Ticket()))
	s.configure(byName)
	bo, cy := s.Join(crypt, s.as("bo")), s.Join(crypt, s.as("cy"))
	wantList(t, "IDs", []warren.MemberID{bo.Me(), cy.Me()}, 2, 3)
	holds(t, purses, nil, bo)
	holds(t, purses, coins(1), cy)
	holds(t, tallies, map[int]Tally{0: {7}}, bo, cy)
}

func TestASaveFromBeforeTheLimitIsKeptWholeAndMayShrink(t *testing.T) {
	heavy(t)
	s := newCrypt(t, warren.Hub)
	old := s.join("ada")
	s.apply(old, purses.Put(0, Purse{Coins: 1}))
	s.storedOnceEmpty(old)
	const many = 250_010
	o, edits := s.openOffline(), make([]object.Edit, many)
	purse := o.Schema.Object("purse")
	coin := object.Encode(purse, schema.Part{Codes: []uint64{1}, Blobs: []string{""}})
	for i := range edits {
		edits[i] = object.Edit{Key: object.Key{Type: purse, Index: i + 1}, Value: coin}
	}
	must(t, o.Objects.Apply(object.Standpoint{Member: 1}, edits, nil))
	b, err := o.Batch()
	must(t, err)
	s.tamper(b)

	ada := s.rejoin("ada", old.Ticket())
	wantError(t, s.attempt(ada, purses.Put(many+1, Purse{Coins: 1})), warren.ErrTooLarge, "250,000")
	s.apply(ada, purses.Put(0, Purse{}), purses.Put(1, Purse{Coins: 2}), tallies.Put(0, Tally{1}))
	s.storedOnceEmpty(ada)
	kept := 0
	for range purses.All(s.rejoin("ada", old.Ticket())) {
		kept++
	}
	want(t, "purses", kept, many)
}

func TestARoomIsKeptWhileItHoldsAnythingThatWasCommitted(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		edit           warren.Edit
		game, operator time.Duration
		kept           time.Duration // 0 for ever
	}{
		"nothing":                {edit: tallies.Put(0, Tally{}), kept: 7 * day},
		"an object":              {edit: tallies.Put(0, Tally{1})},
		"a save":                 {edit: purses.Put(0, Purse{Coins: 1})},
		"the game says":          {edit: purses.Put(0, Purse{Coins: 1}), game: 30 * day, kept: 30 * day},
		"the game says less":     {edit: tallies.Put(0, Tally{1}), game: day, operator: 2 * day, kept: day},
		"the operator says less": {edit: tallies.Put(0, Tally{1}), game: 3 * day, operator: 2 * day, kept: 2 * day},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, warren.Hub, virtual.Options{Conditions: wired, Keep: c.operator})
			s.settings.Keep = c.game
			s.configure(byName)
			ada := s.Join(crypt, s.as("ada"))
			s.apply(ada, c.edit)
			s.StopServer()()
			s.Settle()
			s.storedOnceEmpty(ada)
			want(t, "how long it is kept", s.keptFor(cryptKey), c.kept)
		})
	}
	s := newCrypt(t, warren.Hub)
	s.settings.Keep = -time.Second
	_, err := s.TryJoin(crypt, s.options("ada"))
	wantError(t, err, warren.ErrRange, "Settings.Keep")
}

// keptFor lets a century pass for the store, and returns after how long it deleted a room, or 0.
func (s *scene) keptFor(key string) (kept time.Duration) {
	store := s.lab.Server().Store
	later := store.Now().AddDate(100, 0, 0)
	store.Now, store.Expired = func() time.Time { return later }, func(_ string, after time.Duration) { kept = after }
	_, err := store.Open(key)
	must(s.t, err)
	return kept
}

func TestAnEncountersObjectsDoNotKeepItsRoom(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada := s.join("ada")
	must(t, ada.StartEncounter())
	s.Settle()
	s.apply(ada, urns.Put(0, Tally{1}))
	s.storedOnceEmpty(ada)
	want(t, "how long it is kept", s.keptFor(cryptKey), 7*24*time.Hour)
}
