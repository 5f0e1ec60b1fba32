package stories_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/internal/server/hosting"
)

// These are stories of a server that is short of memory.

const tightBudget = 32 << 20

var (
	bazaar  = warren.NewGame("bazaar")
	traders = warren.DefineKind[Wolf](bazaar, "trader", warren.KindOptions{})
	rats    = warren.DefineKind[Wolf](bazaar, "rat", warren.KindOptions{Control: warren.ZoneMaster})
	sacks   = warren.DefineKind[Chest](bazaar, "sack", warren.KindOptions{})
	crates  = warren.DefineKind[Chest](bazaar, "crate", warren.KindOptions{Control: warren.ZoneMaster})
	wares   = warren.DefineEvent[Parcel](bazaar, "wares", warren.EventOptions{})
	stalls  = warren.DefineObjects[Parcel](bazaar, "stall", warren.ObjectOptions{})
	stores  = warren.DefineObjects[Parcel](bazaar, "store", warren.ObjectOptions{Reach: warren.Private})
	tills   = warren.DefineObjects[Tally](bazaar, "till", warren.ObjectOptions{})
)

// A market is a scene whose server has tightBudget, and which fails if it ever holds more than most.
type market struct {
	*scene
	most int64
	log  bytes.Buffer // the greedy member's
}

func newMarket(t *testing.T, mode warren.Mode) *market {
	m := &market{scene: newScene(t, mode, virtual.Options{Seed: *storySeed, Conditions: wired}), most: tightBudget}
	m.game = bazaar
	m.configure(func(s *virtual.Server) { s.Limits = hosting.Limits{Memory: tightBudget} })
	m.OnFrame(func() {
		if used := m.used(); used > m.most {
			t.Fatalf("the server holds %d bytes, want at most %d", used, m.most)
		}
	})
	return m
}

func inEveryMarket(t *testing.T, story func(*testing.T, *market)) {
	t.Run("mesh", func(t *testing.T) { story(t, newMarket(t, warren.Mesh)) })
	t.Run("hub", func(t *testing.T) { story(t, newMarket(t, warren.Hub)) })
}

func (m *market) used() int64 {
	used, _ := m.lab.Server().Rooms().Memory()
	return used
}

func (m *market) greedy(room string) *warren.Room {
	o := m.options("greedy")
	o.Room, o.Logger = room, slog.New(slog.NewTextHandler(&m.log, nil))
	return m.Join(bazaar, o)
}

func (m *market) wantWarning(words ...string) {
	m.t.Helper()
	for _, word := range words {
		if !strings.Contains(m.log.String(), word) {
			m.t.Errorf("the greedy member's log does not mention %q: %q", word, &m.log)
		}
	}
}

// playsOn checks that a modest member can spawn, send and commit, and that another sees it all.
func (m *market) playsOn(modest, other *warren.Room) {
	m.t.Helper()
	heard := 0
	defer wares.On(other, func(e warren.Message[Parcel]) {
		if e.From == modest.Me() {
			heard++
		}
	})()
	before := tills.Get(other, 0).N
	trader := spawn(m.t, traders, modest, Wolf{Name: "modest"})
	must(m.t, wares.Send(modest, warren.To(other.Me()), Parcel{noise(500)}))
	m.apply(modest, add(tills, 0, 1), stores.Put(before, Parcel{noise(500)}))
	m.within(10*time.Second, "the other has it all", func() bool {
		_, there := traders.Get(other, trader.ID())
		return there && heard == 1 && tills.Get(other, 0).N == before+1
	})
}

// empties checks that the server holds nothing once everyone has left.
func (m *market) empties(rooms ...*warren.Room) {
	m.t.Helper()
	for _, r := range rooms {
		_ = r.Leave() // some have events that will never be delivered
	}
	m.Run(3 * time.Minute)
	want(m.t, "bytes held with nobody there", m.used(), 0)
}

func TestSpawnsPastAMembersShareAreTakenBackAndThenRefused(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]*warren.Kind[Chest]{"its own": sacks, "the zone's": crates} {
		t.Run(name, func(t *testing.T) {
			inEveryMarket(t, func(t *testing.T, m *market) {
				greedy := m.greedy("friday")
				ada, bo := m.pair()
				for range 150 {
					spawn(t, kind, greedy, Chest{noise(64 << 10)})
				}
				m.Settle()
				kept := count(kind.All(greedy))
				if kept < 20 || kept > 64 {
					t.Errorf("%d were kept, and a quarter of the budget holds about 40", kept)
				}
				want(t, "ada's", count(kind.All(ada)), kept)
				m.wantWarning("member-memory", "taken back")
				_, err := kind.Spawn(greedy, Chest{})
				wantError(t, err, warren.ErrRefused, "member-memory")
				m.playsOn(ada, bo)
				cy := m.join("cy")
				want(t, "a latecomer's", count(kind.All(cy)), kept)

				for e := range kind.Owned(greedy) {
					must(t, e.Despawn())
				}
				m.Settle()
				m.Run(time.Second)
				again := spawn(t, kind, greedy, Chest{noise(64 << 10)})
				m.Settle()
				seen(t, kind, ada, again)
				m.empties(greedy, ada, bo, cy)
			})
		})
	}
}

func TestEntitiesThatGrowFarPastAShareAreDespawned(t *testing.T) {
	inEveryMarket(t, func(t *testing.T, m *market) {
		greedy := m.greedy("friday")
		ada, bo := m.pair()
		for range 150 {
			spawn(t, sacks, greedy, Chest{})
		}
		m.Settle()
		for e := range sacks.Owned(greedy) {
			must(t, e.Set(Chest{noise(64 << 10)}))
		}
		m.Settle()
		kept := count(sacks.All(greedy))
		if kept < 20 || kept > 80 {
			t.Errorf("%d were kept, and a quarter of the budget holds about 40", kept)
		}
		for e := range sacks.All(ada) {
			want(t, "bytes in one of ada's", len(e.Value().Loot), 64<<10)
			kept--
		}
		want(t, "sacks that ada lacks", kept, 0)
		m.wantWarning("member-memory", "despawned")
		m.playsOn(ada, bo)
		m.empties(greedy, ada, bo)
	})
}

func TestHeirsOfAFloodOfMobsCanStillSpawnTheirHeroes(t *testing.T) {
	heavy(t)
	for name, s := range map[string]*market{"at the limit of entities": newMarket(t, warren.Hub), "at that of memory": newMarket(t, warren.Hub)} {
		if s.settings.Moderated = true; name == "at the limit of entities" {
			s.most = 1 << 40
			s.configure(func(s *virtual.Server) { s.Limits = hosting.Limits{} })
		}
		ada, bo := s.pair()
		greedy := s.greedy("friday")
		for err := error(nil); err == nil; {
			_, err = rats.Spawn(greedy, Wolf{})
		}
		s.Settle()
		s.playsOn(ada, bo)
		must(t, ada.Kick(greedy.Me(), "too many rats"))
		s.Settle()
		if n := count(rats.Owned(ada)); n < 4000 {
			t.Fatalf("%s: ada has inherited only %d rats", name, n)
		}
		s.playsOn(ada, bo)
		s.playsOn(s.join("cy"), ada)
	}
}

func TestCommitsPastAMembersShareAreRefused(t *testing.T) {
	t.Parallel()
	for name, edits := range map[string]func(round int) []warren.Edit{
		"large": func(round int) []warren.Edit { return []warren.Edit{stores.Put(round, Parcel{noise(256 << 10)})} },
		"many": func(round int) (edits []warren.Edit) {
			for i := range 10_000 {
				edits = append(edits, stores.Put(10_000*round+i, Parcel{[]byte{1}}))
			}
			return edits
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMarket(t, warren.Hub)
			greedy := m.greedy("friday")
			ada, bo := m.pair()
			var err error
			for round := 0; err == nil; round++ {
				err = m.attempt(greedy, edits(round)...)
			}
			wantError(t, err, warren.ErrRefused, "member-memory")
			if used := m.used(); used < tightBudget/8 || used > tightBudget/3 {
				t.Errorf("it was refused at %d bytes, want about a quarter of %d", used, tightBudget)
			}
			m.playsOn(ada, bo)
			m.apply(greedy, stores.Clear())
			m.apply(greedy, edits(0)...)
			m.empties(greedy, ada, bo)
		})
	}
}

func TestEverySeatKeepsAShareOfARoomsObjects(t *testing.T) {
	heavy(t)
	m := newMarket(t, warren.Mesh)
	m.most = 1 << 40
	m.configure(func(s *virtual.Server) { s.Limits = hosting.Limits{MemberBytes: 1 << 30} })
	greedy := m.greedy("friday")
	ada, bo := m.pair()
	index := 0
	for size := 4<<20 - 100; size > 0; size /= 16 {
		for ; m.attempt(greedy, stalls.Put(index, Parcel{noise(size)})) == nil; index++ {
		}
	}
	wantError(t, m.attempt(greedy, stalls.Put(index, Parcel{noise(100)})), warren.ErrTooLarge, "64 MiB")
	m.playsOn(ada, bo)
	wantError(t, m.attempt(ada, stalls.Put(1000, Parcel{noise(3 << 20)})), warren.ErrTooLarge, "64 MiB")

	m.StopServer()() // what is beyond the limit loads again
	m.Settle()
	m.playsOn(ada, bo)
}

func TestEventsForCrashedSeatsAreChargedToTheirSender(t *testing.T) {
	m := newMarket(t, warren.Hub)
	greedy := m.greedy("friday")
	ada, bo := m.pair()
	late := m.join("late")
	gaps, heard := 0, 0
	late.OnGap(func() { gaps++ })
	wares.On(late, func(e warren.Message[Parcel]) {
		if e.From == ada.Me() {
			heard++
		}
	})
	heal := m.unplug(late)
	targets := []warren.MemberID{late.Me()}
	for range 5 {
		crashed := m.join("crashed")
		targets = append(targets, crashed.Me())
		m.Crash(crashed)
	}
	m.Run(3 * time.Second)
	for i := range 48 {
		for errors.Is(wares.Send(greedy, warren.To(targets[i%len(targets)]), Parcel{noise(512 << 10)}), warren.ErrBacklog) {
			m.Run(time.Second)
		}
	}
	m.Run(20 * time.Second)
	m.wantWarning("member-memory", "out of reach")
	m.playsOn(ada, bo)

	must(t, wares.Send(ada, warren.To(late.Me()), Parcel{noise(100)}))
	m.Run(time.Second)
	heal()
	m.Settle()
	want(t, "gaps for the one who came back", gaps, 1)
	want(t, "ada's events that it got", heard, 1)
	m.empties(greedy, ada, bo, late)
}

func TestEventsPastAShareAreSlowedAndAllArrive(t *testing.T) {
	m := newMarket(t, warren.Hub)
	greedy := m.greedy("friday")
	ada, bo := m.pair()
	m.lab.Member(bo).Down.Conditions = virtual.Conditions{Lag: 200 * ms, Loss: 0.05}
	got := 0
	wares.On(bo, func(warren.Message[Parcel]) { got++ })
	bo.OnGap(func() { t.Error("bo has missed events") })
	for range 60 {
		must(t, wares.Send(greedy, warren.To(bo.Me()), Parcel{noise(256 << 10)}))
	}
	m.within(time.Minute, "the greedy member is slowed", func() bool { return strings.Contains(m.log.String(), "-memory") })
	m.playsOn(ada, greedy)
	m.within(20*time.Minute, "all have come", func() bool { return got == 60 })
	m.empties(greedy, ada, bo)
}

func TestLargeMessagesTakeTurnsRatherThanWaitForEachOther(t *testing.T) {
	m := newMarket(t, warren.Hub)
	ada := m.join("ada")
	got := 0
	wares.On(ada, func(warren.Message[Parcel]) { got++ })
	var senders []*warren.Room
	for range 8 {
		senders = append(senders, m.greedy("friday"))
	}
	for _, r := range senders {
		must(t, wares.Send(r, warren.To(ada.Me()), Parcel{noise(3 << 20)}))
	}
	m.within(5*time.Minute, "all have come", func() bool { return got == len(senders) })
	m.wantWarning("room-memory", "have to wait")
	m.empties(append(senders, ada)...)
}

func TestWhatFollowsAWaitingMessageDoesNotTakeItsMemory(t *testing.T) {
	t.Parallel()
	m := newMarket(t, warren.Hub)
	ada := m.join("ada")
	got := 0
	wares.On(ada, func(warren.Message[Parcel]) { got++ })
	var senders []*warren.Room
	for range 16 {
		senders = append(senders, m.greedy("friday"))
	}
	for _, r := range senders {
		must(t, wares.Send(r, warren.To(ada.Me()), Parcel{noise(1 << 20)}))
		must(t, wares.Send(r, warren.To(ada.Me()), Parcel{noise(3 << 20)}))
	}
	m.within(2*time.Minute, "all have come", func() bool { return got == 2*len(senders) })
}

// hoard has greedy members fill rooms of their own, one after another, until the server takes no more rooms or there are so many.
func (m *market) hoard(rooms int) (hoarders []*warren.Room, err error) {
	for len(hoarders) < rooms {
		o := m.options("greedy")
		o.Room = fmt.Sprint("hoard ", len(hoarders))
		r, err := m.TryJoin(bazaar, o)
		if err != nil {
			return hoarders, err
		}
		hoarders = append(hoarders, r)
		for i, size := 0, 512<<10; size >= 8<<10; i++ {
			if m.attempt(r, stalls.Put(i, Parcel{noise(size)})) != nil {
				size /= 4
			}
		}
	}
	return hoarders, nil
}

// crowd opens small rooms until so many percent of the budget are used.
func (m *market) crowd(percent int64) {
	for i := 0; m.used() < m.most*percent/100; i++ {
		m.Join(bazaar, warren.JoinOptions{Room: fmt.Sprint("small ", i)})
	}
}

func TestLargeCommitsInARoomPastItsShareAreRefusedAndHoldUpNoClear(t *testing.T) {
	m := newMarket(t, warren.Hub)
	ada := m.join("ada")
	for i := range 40 {
		m.apply(ada, stalls.Put(i, Parcel{noise(64 << 10)}))
	}
	m.crowd(80)
	m.lab.Member(ada).Up.Conditions = virtual.Conditions{Lag: 20 * ms, Loss: 0.02}
	var outcomes []error
	for _, edit := range []warren.Edit{stalls.Put(0, Parcel{noise(20 << 10)}), stalls.Put(1, Parcel{noise(1 << 20)}), stalls.Clear()} {
		must(t, ada.Commit(func(err error) { outcomes = append(outcomes, err) }, edit))
	}
	m.within(time.Minute, "all are answered", func() bool { return len(outcomes) == 3 })
	wantError(t, outcomes[0], warren.ErrRefused, "room-memory")
	wantError(t, outcomes[1], warren.ErrRefused, "room-memory")
	must(t, outcomes[2])
	m.apply(ada, stalls.Put(0, Parcel{noise(20 << 10)}))
}

func TestADownloadInARoomPastItsShareCostsNobodyASeat(t *testing.T) {
	m := newMarket(t, warren.Hub)
	ada, bo := m.pair()
	for i := range 400 {
		m.apply(ada, stalls.Put(i, Parcel{noise(7000)}))
	}
	m.crowd(70)
	m.Crash(bo)
	m.playsOn(m.rejoin("bo", bo.Ticket()), ada)
}

func TestOtherRoomsPlayOnWhenTheServerIsFull(t *testing.T) {
	m := newMarket(t, warren.Hub)
	ada, bo := m.pair()
	hoarders, _ := m.hoard(4)
	cy := m.join("cy")
	m.playsOn(cy, ada)

	var err error
	for n := 0; err == nil; n++ {
		o := m.options("one more")
		o.Room = fmt.Sprint("small ", n)
		var r *warren.Room
		if r, err = m.TryJoin(bazaar, o); err == nil {
			hoarders = append(hoarders, r)
		}
	}
	wantError(t, err, warren.ErrRefused, "(memory)")
	_, err = m.TryJoin(bazaar, m.options("di"))
	wantError(t, err, warren.ErrRefused, "(room-memory)")
	m.playsOn(ada, bo)
	m.Crash(cy)
	m.playsOn(m.rejoin("cy", cy.Ticket()), bo) // a seat that is kept is paid for

	for _, r := range hoarders {
		must(t, r.Leave())
	}
	m.playsOn(m.join("di"), ada)
}

func TestARoomThatDoesNotFitAtTheStartWaitsUntilItDoes(t *testing.T) {
	m := newMarket(t, warren.Hub)
	ada, bo := m.pair()
	hoarders, err := m.hoard(2)
	must(t, err)

	m.most = tightBudget * 5 / 8
	m.configure(func(s *virtual.Server) { s.Limits.Memory = m.most })
	m.Run(15 * time.Second)
	wantList(t, "who is online", []bool{ada.Online(), hoarders[0].Online(), hoarders[1].Online()}, true, true, false)
	heal := m.unplug(hoarders[1]) // or play would never settle
	m.playsOn(ada, bo)
	heal()

	must(t, hoarders[0].Leave())
	m.within(15*time.Second, "the other is back", hoarders[1].Online)
	m.Settle()
	want(t, "bytes in its first stall", len(stalls.Get(hoarders[1], 0).Data), 512<<10)
}

// stock has members come, fill stalls of a size until they are refused, and go. It returns how many there are once a newcomer can add none.
func (m *market) stock(size int) (n int) {
	for before := -1; n > before; {
		before = n
		r := m.join("stockist")
		for ; m.attempt(r, stalls.Put(n, Parcel{noise(size)})) == nil; n++ {
		}
		must(m.t, r.Leave())
		m.Run(time.Second)
	}
	return n
}

func newSmallMarket(t *testing.T) *market {
	m := newMarket(t, warren.Hub)
	m.most, m.settings.Seats = 4<<20, 32
	m.configure(func(s *virtual.Server) { s.Limits.Memory = m.most })
	return m
}

func TestAFullRoomWithALongJournalIsHostedAgain(t *testing.T) {
	m := newSmallMarket(t)
	n := m.stock(7000)
	ada := m.join("ada")
	for i := range n - 10 { // a few more would bring on a snapshot
		m.apply(ada, stalls.Put(i, Parcel{noise(6999)}))
	}
	m.StopServer()()
	m.within(15*time.Second, "it is back", ada.Online)
	m.apply(ada, stalls.Clear())
}

func TestModestSavesLeaveRoomForSeats(t *testing.T) {
	m := newSmallMarket(t)
	m.stock(7000)
	m.Run(time.Hour)
	ada := m.join("ada")
	wantError(t, m.attempt(ada, stalls.Put(999, Parcel{noise(7000)})), warren.ErrRefused, "room-memory")
	m.apply(ada, stores.Put(0, Parcel{noise(7000)}))
	m.apply(ada, stalls.Clear())
	m.playsOn(ada, m.join("bo"))
}

func TestARoomPastItsShareIsHostedAgain(t *testing.T) {
	m := newSmallMarket(t)
	var members []*warren.Room
	for range 15 {
		members = append(members, m.join("modest"))
	}
	for _, r := range members {
		m.apply(r, stores.Put(0, Parcel{noise(7000)}))
	}
	if used := m.used(); used <= m.most/2 {
		t.Fatalf("the room holds only %d bytes", used)
	}
	m.StopServer()()
	m.within(15*time.Second, "it is back", members[0].Online)
	m.Settle()
	m.playsOn(members[0], members[1])
}

func TestALargeRoomOnABusyServerSeatsItsFirstMember(t *testing.T) {
	m := newMarket(t, warren.Hub)
	n := m.stock(512 << 10)
	m.Run(time.Minute)
	m.crowd(30)
	want(t, "bytes in the last stall", len(stalls.Get(m.join("ada"), n-1).Data), 512<<10)
}

func TestEntitiesInAFullRoomMayAllMove(t *testing.T) {
	m := newSmallMarket(t)
	ada, bo := m.pair()
	var all []*warren.Entity[Wolf]
	for range 200 {
		all = append(all, spawn(t, traders, ada, Wolf{}))
	}
	m.Settle()
	m.crowd(70)
	for i := range 100 {
		for _, e := range all {
			must(t, e.Set(Wolf{Pos: at(float64(i%50), float64(i%37))}))
		}
		m.Run(frame)
	}
	m.Settle()
	m.Run(time.Second)
	want(t, "traders that bo has", count(traders.All(bo)), len(all))
	for e := range traders.All(bo) {
		want(t, "a trader's place", e.Value().Pos, all[0].Value().Pos)
	}
}

func TestEqualDefinitionsAreCompiledOnce(t *testing.T) {
	type Sheet struct {
		Cells [131072]bool `warren:"motion"`
	}
	wide := func(name string) *warren.Game {
		g := warren.NewGame(name)
		warren.DefineKind[Sheet](g, "sheet", warren.KindOptions{})
		return g
	}
	m, game := newMarket(t, warren.Hub), wide("wide")
	for i := range 30 {
		m.Join(game, warren.JoinOptions{Room: fmt.Sprint(i)})
	}
	m.StopServer()()
	m.Settle()
	if used := m.used(); used > 10<<20 {
		t.Errorf("30 rooms of one game hold %d bytes", used)
	}

	var err error
	for i := 0; err == nil; i++ {
		_, err = m.TryJoin(wide(fmt.Sprint("wide", i)), warren.JoinOptions{Room: "friday"})
	}
	wantError(t, err, warren.ErrRefused, "definitions", "(memory)")
	m.playsOn(m.pair())
}
