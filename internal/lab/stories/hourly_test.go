package stories_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/orders"
)

const hourly = 256 << 10

func newRationedCrypt(t *testing.T) *scene {
	s := newCrypt(t, warren.Hub)
	s.configure(func(server *virtual.Server) { server.Limits.HourlyStorage = hourly })
	return s
}

// tryFrom joins from one of 256 addresses.
func (s *scene) tryFrom(address byte, o warren.JoinOptions) (*warren.Room, error) {
	m := s.lab.NewMember()
	m.Source = path.Source{Addr: netip.AddrFrom4([4]byte{192, 0, 2, address}), Remote: true}
	return m.Join(s.game, o)
}

func (s *scene) joinFrom(address byte, o warren.JoinOptions) *warren.Room {
	s.t.Helper()
	r, err := s.tryFrom(address, o)
	must(s.t, err)
	return r
}

func TestJunkRoomsStopOnlyTheirAddress(t *testing.T) {
	for name, junk := range map[string][]warren.Edit{
		"empty":   nil,
		"objects": {murals.Put(0, Parcel{noise(20_000)})},
		"saves":   {purses.Put(0, Purse{Coins: 1})},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRationedCrypt(t)
			o, rooms := s.options("eve"), 0
			var err error
			for ; err == nil && rooms < 1000; rooms++ {
				var eve *warren.Room
				o.Room = fmt.Sprint("junk ", rooms)
				if eve, err = s.tryFrom(1, o); err == nil {
					if junk != nil {
						err = s.attempt(eve, junk...)
					}
					must(t, eve.Leave())
				}
			}
			wantError(t, err, warren.ErrRefused, "this address", "(hourly-storage)")
			if size := s.storedOnceEmpty(); size > hourly || rooms > hourly>>10 {
				t.Errorf("%d rooms take %d bytes", rooms, size)
			}
			s.apply(s.joinFrom(2, s.options("ada")), murals.Put(0, Parcel{noise(20_000)}))
			s.Run(6 * time.Minute)
			s.apply(s.joinFrom(1, o), murals.Put(0, Parcel{noise(20_000)}))
		})
	}
}

func TestASubjectHasOneAllowanceAtEveryAddress(t *testing.T) {
	s := newRationedCrypt(t)
	s.configure(byName)
	most := Parcel{noise(hourly * 2 / 3)}
	s.apply(s.joinFrom(1, s.as("eve")), murals.Put(0, most))
	elsewhere := s.as("eve")
	elsewhere.Room = "saturday"
	wantError(t, s.attempt(s.joinFrom(2, elsewhere), murals.Put(0, most)), warren.ErrRefused, "subject", "(hourly-storage)")
	s.apply(s.joinFrom(2, s.as("ada")), murals.Put(1, most))
}

func TestOnlyGrowthCountsAgainstTheHour(t *testing.T) {
	s := newRationedCrypt(t)
	ticket, most := "", hourly*2/3
	for i := range 5 {
		o := s.options("ada")
		o.Ticket = ticket
		ada := s.joinFrom(1, o)
		s.apply(ada, secrets.Put(0, Parcel{noise(most - i)}))
		s.apply(ada, secrets.Clear())
		s.apply(ada, secrets.Put(0, Parcel{noise(most)}))
		ticket = ada.Ticket()
		s.leave(ada)
	}
}

func TestEntitiesAreStoredOnlyWhileTheyArePaidFor(t *testing.T) {
	s := newRationedCrypt(t)
	s.game = forest
	for range 3 { // each time it is paid back
		eve := s.joinFrom(1, s.options("eve"))
		for i := range 20 {
			spawn(t, chests, eve, Chest{noise(50_000 + i)})
			s.Run(2 * time.Second)
		}
		if size := s.lab.Server().Store.Size(); size < hourly/2 || size > hourly {
			t.Errorf("a megabyte of entities takes %d bytes of the store", size)
		}
		bo := s.joinFrom(2, s.options("bo"))
		want(t, "the chests that bo sees", count(chests.All(bo)), 20)
		s.storedOnceEmpty(eve, bo)
	}
}

func TestTheLogWarnsOnceWhenTheStoreIsNearlyFull(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	s.configure(func(server *virtual.Server) { server.Limits.Storage = 100_000 })
	ada, server := s.join("ada"), s.lab.Server()
	s.apply(ada, murals.Put(0, Parcel{noise(75_000)}))
	want(t, "warnings", len(server.Warnings), 0)
	for i := range 10 {
		s.apply(ada, murals.Put(1+i, Parcel{noise(2000)}))
	}
	wantList(t, "warnings", server.Warnings, "the store is over 80% full; raise --max-storage, or delete rooms")
}

// A bulkyMatch is a simulation whose snapshot is large.
type bulkyMatch struct{ Data []byte }

func (*bulkyMatch) Step(orders.Turn)              {}
func (m *bulkyMatch) WriteBits(w *bitpack.Writer) { w.Bytes(m.Data) }
func (m *bulkyMatch) ReadBits(r *bitpack.Reader)  { m.Data = r.Bytes() }

func TestAMatchWaitsUntilItsSnapshotIsPaidFor(t *testing.T) {
	s := newRationedCrypt(t)
	s.game = warren.NewGame("siege")
	rules := orders.Define[*bulkyMatch](s.game, "siege", orders.Options{})
	start := func(room string) *orders.Match {
		o := s.options("eve")
		o.Room = room
		m, err := rules.Start(s.joinFrom(1, o), &bulkyMatch{noise(hourly * 51 / 100)})
		must(t, err)
		s.Run(5 * time.Second)
		return m
	}
	first, second := start("friday"), start("saturday")
	want(t, "the first runs", first.Turn() > 0, true)
	want(t, "turns of the second", second.Turn(), 0)
	s.within(5*time.Minute, "the second runs", func() bool { return second.Turn() > 0 })
}
