package stories_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/internal/server/hosting"
)

// These are stories of a server that is open to the public.

// configure restarts the scene's server with other settings.
func (s *scene) configure(change func(*virtual.Server)) {
	change(s.lab.Server())
	s.StopServer()()
}

// byName takes a JWT to be "subject" or "subject:room".
func byName(s *virtual.Server) {
	s.Authorize = func(_, _, auth string) (hosting.Grant, error) {
		if auth == "" {
			return hosting.Grant{}, wire.Errorf(wire.ErrRefused, "a JWT is needed")
		}
		subject, room, _ := strings.Cut(auth, ":")
		return hosting.Grant{Subject: subject, Room: room}, nil
	}
}

func (s *scene) as(auth string) warren.JoinOptions {
	o := s.options(auth)
	o.Auth = auth
	return o
}

func TestASubjectStandsForATicket(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	s.configure(byName)
	ada, bo := s.Join(s.game, s.as("ada")), s.Join(s.game, s.as("bo"))
	s.apply(bo, purses.Put(0, Purse{Coins: 9}))
	must(t, ada.SetOpen(false))
	s.Settle()

	again := s.Join(s.game, s.as("bo"))
	s.Settle()
	want(t, "bo's ID on another machine", again.Me(), bo.Me())
	wantError(t, bo.Update(), warren.ErrClosed, "taken")

	must(t, again.Leave())
	s.storedOnceEmpty(ada)
	s.StopServer()()
	want(t, "ada's ticket after her seat had gone", s.Join(s.game, s.as("ada")).Ticket(), ada.Ticket())
	want(t, "bo's coins", purses.Get(s.Join(s.game, s.as("bo")), 0).Coins, 9)

	for _, thief := range []string{"ada", "eve"} {
		o := s.as(thief)
		o.Ticket = bo.Ticket()
		_, err := s.TryJoin(s.game, o)
		wantError(t, err, warren.ErrRefused, "different members")
	}
}

func TestAGrantForOneRoomOpensNoOther(t *testing.T) {
	s := newLobby(t)
	s.configure(byName)
	_, err := s.TryJoin(forest, s.as(""))
	wantError(t, err, warren.ErrRefused, "JWT")
	_, err = s.list(forest, warren.ListOptions{})
	wantError(t, err, warren.ErrRefused, "JWT")
	_, err = s.TryJoin(forest, s.as("ada:monday"))
	wantError(t, err, warren.ErrRefused, `not for room "friday"`)

	o := s.as("bo")
	o.Room = "CDF234"
	s.Join(forest, o)
	o.Room, o.Auth, o.Existing = "", "ada:cdf234", true
	_, err = s.TryJoin(forest, o)
	wantError(t, err, warren.ErrNoRoom)

	o = s.anyRoom(4, labels{"mode": "coop"})
	o.Auth = "bo"
	s.Join(forest, o)
	o.Auth = "ada:monday"
	ada := s.Join(forest, o)
	want(t, "the room of a joiner who names none", ada.Name(), "monday")
	wantList(t, "her lobby", s.listed(warren.ListOptions{Auth: o.Auth}), "monday")

	s.configure(func(s *virtual.Server) {
		s.Authorize = func(_, _, _ string) (hosting.Grant, error) { return hosting.Grant{}, wire.ErrRefused }
	})
	s.Run(5 * time.Second)
	want(t, "ada online, though her JWT has expired", ada.Online(), true)
}

func TestAMemberPastALimitIsSlowedAndToldWhich(t *testing.T) {
	for limit, c := range map[string]struct {
		mode   warren.Mode
		limits hosting.Limits
		size   int
	}{
		"member-messages": {warren.Hub, hosting.Limits{MemberMessages: 100}, 1},
		"member-bytes":    {warren.Hub, hosting.Limits{MemberBytes: 40_000}, 400},
		"relay-bytes":     {warren.Mesh, hosting.Limits{RelayBytes: 40_000}, 400},
	} {
		t.Run(limit, func(t *testing.T) {
			s := newScene(t, c.mode, virtual.Options{Conditions: wired})
			s.relayOnly = true
			s.configure(func(s *virtual.Server) { s.Limits = c.limits })
			var log bytes.Buffer
			o := s.options("ada")
			o.Logger = slog.New(slog.NewTextHandler(&log, nil))
			ada, bo := s.Join(forest, o), s.join("bo")
			got := 0
			parcels.On(bo, func(warren.Message[Parcel]) { got++ })
			bo.OnMember(func(m warren.Member, p warren.Presence) {
				if p != warren.Joined {
					t.Errorf("%s is %v", m.Name, p)
				}
			})
			for range 2000 { // twenty seconds' worth
				must(t, parcels.Send(ada, warren.ToOthers(), Parcel{noise(c.size)}))
			}
			heard := hear(ada)
			s.Run(5 * time.Second)
			must(t, howls.Send(bo, warren.ToOthers(), Howl{N: 1}))
			s.Run(time.Second)
			wantList(t, "howls from bo meanwhile", *heard, 1)
			if got > 1150 || got < 500 {
				t.Errorf("%d parcels came in 6 s, with 100 allowed a second after a burst of 500", got)
			}
			s.within(time.Minute, "all have come", func() bool { return got == 2000 })
			if !strings.Contains(log.String(), limit) || ada.Stats().Dropped["limit"] == 0 {
				t.Errorf("ada has dropped %v, and logged %q", ada.Stats().Dropped, &log)
			}
		})
	}
}

func TestWhatWasHeldBackLeavesWithItsSender(t *testing.T) {
	s := newLobby(t)
	s.configure(func(s *virtual.Server) { s.Limits.MemberMessages = 50 })
	ada, bo := s.pair()
	heard := hear(bo)
	for n := range 1000 {
		must(t, howls.Send(ada, warren.ToOthers(), Howl{N: n}))
	}
	must(t, ada.Leave())
	s.Settle()
	want(t, "howls", len(*heard), 1000)
}

func TestAServerAtItsLimitOfRoomsRefusesOnlyNewOnes(t *testing.T) {
	s := newLobby(t)
	s.configure(func(s *virtual.Server) { s.Limits.Rooms = 2 })
	s.host("a", nil)
	b := s.host("b", nil)
	_, err := s.TryJoin(forest, s.options("cy"))
	wantError(t, err, warren.ErrRefused, "limit of 2 rooms")
	s.host("a", nil)

	coop := labels{"mode": "coop"}
	for range 3 {
		_, err = s.TryJoin(forest, s.anyRoom(8, coop))
		wantError(t, err, warren.ErrRefused, "rooms")
	}
	must(t, b.Leave())
	s.Run(time.Second)
	b = s.host("CDF234", coop)
	want(t, "a quick join's room, after others were refused", s.Join(forest, s.anyRoom(8, coop)).Name(), "CDF234")
	o := s.options("di")
	o.Room, o.Existing = "cdf 234", true
	s.Join(forest, o)
	must(t, s.lab.Server().Rooms().Delete("forest/b", ""))

	must(t, s.lab.Server().Rooms().Dismiss("forest/"+b.Name(), ""))
	s.Settle()
	s.join("cy")
}

func TestAServerAtItsLimitOfStorageRefusesOnlyGrowth(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	s.configure(func(s *virtual.Server) { s.Limits.Storage = 10_000 })
	ada := s.join("ada")
	s.apply(ada, murals.Put(0, Parcel{noise(12_000)}))

	var outcome error
	must(t, ada.Commit(func(err error) { outcome = err }, murals.Put(1, Parcel{noise(10)})))
	s.Settle()
	wantError(t, outcome, warren.ErrRefused, "10000 stored bytes")
	o := s.options("bo")
	o.Room = "monday"
	_, err := s.TryJoin(s.game, o)
	wantError(t, err, warren.ErrRefused, "storage")

	s.apply(ada, murals.Put(0, Parcel{noise(100)}))
	s.storedOnceEmpty(ada)
	s.Join(s.game, o)
}

func TestSmallRoomsPlayOnWhenALargeOneHasFilledTheStore(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	const limit = 16 << 20
	s.configure(func(s *virtual.Server) { s.Limits.Storage = limit })
	small, large := s.host("small", nil), s.host("large", nil)
	for i := range 17 {
		must(t, large.Commit(nil, murals.Put(i, Parcel{make([]byte, 1<<20)})))
		s.Settle()
	}
	want(t, "bytes in the last mural", len(murals.Get(large, 16).Data), 0)
	s.apply(small, murals.Put(0, Parcel{noise(100)}))
}

func TestEntitiesAreNotStoredPastTheLimit(t *testing.T) {
	s := newLobby(t)
	s.configure(func(s *virtual.Server) { s.Limits.Storage = 10_000 })
	ada := s.join("ada")
	for range 30 {
		_, err := chests.Spawn(ada, Chest{noise(10_000)})
		must(t, err)
		s.Run(2 * time.Second)
	}
	if size := s.lab.Server().Store.Size(); size > 25_000 {
		t.Errorf("%d bytes are stored", size)
	}
	s.StopServer()()
	s.Settle()
	want(t, "chests after a restart", count(chests.All(s.join("bo"))), 30)
}

func TestAFalseReturnLearnsAndChangesNothing(t *testing.T) {
	s, coop := newLobby(t), labels{"mode": "coop"}
	ada := s.host("there", coop)
	answer := func(room string) string {
		l := new(listener)
		hello := wire.Hello{Game: "forest", Room: room, Member: 1, Picked: true, Labels: wire.LabelsOf(coop)}
		s.lab.NewMember().Dial(s.lab.Server().URL(), l).Send(hello.Marshal())
		s.Run(time.Second)
		return strings.ReplaceAll(string(l.last), room, "")
	}
	want(t, "the answer about a room that is there", answer("there"), answer("nowhere"))
	must(t, ada.Update())
}

// A listener keeps what comes to a bare connection.
type listener struct {
	deaf
	last []byte
}

func (l *listener) FromStream(frame []byte) { l.last = bytes.Clone(frame) }

func TestAConnectionThatSaysNothingIsToldTheLimit(t *testing.T) {
	s, l := newLobby(t), new(listener)
	s.lab.NewMember().Dial(s.lab.Server().URL(), l)
	s.Run(11 * time.Second)
	wantError(t, wire.ParseLater(l.last), warren.ErrRefused, "10s", "admission-time")
	if _, connections := s.lab.Server().Rooms().Load(); connections != 0 {
		t.Errorf("%d connections are left", connections)
	}
}

func TestAPanicEndsOneRoomAndLosesNothingStored(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	var fuse, panics int
	s.configure(func(s *virtual.Server) {
		s.OnPanic = func() { panics++ }
		s.Ticked = func(_, _ time.Duration) {
			if fuse--; fuse == 0 {
				panic("a bug")
			}
		}
	})
	rooms := []*warren.Room{s.host("a", nil), s.host("b", nil)}
	for _, r := range rooms {
		s.apply(r, murals.Put(0, Parcel{[]byte("was here")}))
	}
	fuse = 1
	s.Run(5 * time.Second)
	if rooms[0].Update() == nil {
		rooms[0], rooms[1] = rooms[1], rooms[0]
	}
	want(t, "panics", panics, 1)
	wantError(t, rooms[0].Update(), warren.ErrClosed, "fault in the server")
	s.apply(rooms[1], murals.Clear())
	again := s.host(rooms[0].Name(), nil)
	want(t, "the mural of the room that ended", string(murals.Get(again, 0).Data), "was here")
	want(t, "its members", len(again.Members()), 1)
}

func TestAnOperatorKicksClosesAndDeletes(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada, bo, cy := s.trio()
	s.apply(ada, murals.Put(0, Parcel{[]byte("was here")}))
	server, key := s.lab.Server().Rooms(), wire.Key("crypt", "friday")

	must(t, server.Kick(key, "", wire.MemberID(cy.Me()), "rude"))
	s.Settle()
	wantError(t, cy.Update(), warren.ErrRefused, "operator", `"rude"`)
	wantList(t, "members", roster(ada), "ada in 0", "bo in 1")
	wantError(t, server.Kick(key, "", wire.MemberID(cy.Me()), ""), warren.ErrGone)

	heal := s.unplug(bo)
	s.Run(3 * time.Second)
	must(t, server.Dismiss(key, ""))
	s.Run(time.Second)
	heal()
	s.Run(15 * time.Second)
	wantError(t, ada.Update(), warren.ErrClosed, "operator has closed")
	wantError(t, bo.Update(), warren.ErrClosed)
	wantError(t, server.Dismiss(key, ""), warren.ErrNoRoom)

	di := s.join("di")
	want(t, "the mural after closing", string(murals.Get(di, 0).Data), "was here")
	s.Settle()
	must(t, server.Delete(key, ""))
	s.Run(time.Second)
	wantError(t, di.Update(), warren.ErrClosed, "deleted")
	wantError(t, server.Delete(key, ""), warren.ErrNoRoom)
	want(t, "bytes stored", s.lab.Server().Store.Size(), 0)
	want(t, "murals after deleting", len(murals.Get(s.join("ed"), 0).Data), 0)
}

func TestAServersLagReachesEveryPath(t *testing.T) {
	inEveryShape(t, virtual.Conditions{}, func(t *testing.T, s *scene) {
		s.configure(func(s *virtual.Server) { s.Simulate = wire.Conditions{Lag: 80 * ms} })
		ada, bo := s.join("ada"), s.join("bo")
		s.Run(10 * time.Second)
		heard, sent := hear(bo), s.lab.Now()
		must(t, howls.Send(ada, warren.ToOthers(), Howl{N: 1}))
		s.within(time.Second, "it is heard", func() bool { return len(*heard) > 0 })
		if took := s.lab.Now() - sent; took < 160*ms || took > 220*ms {
			t.Errorf("a howl took %v, want 80 ms at each end", took)
		}
	})
}

func TestMembersOutlastAStoreThatIsOutOfReach(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada := s.join("ada")
	s.lab.Server().StoreErr = journal.ErrUnavailable
	done := 0
	must(t, ada.Commit(func(err error) { must(t, err); done++ }, purses.Change(0, func(p *Purse) error { p.Coins++; return nil })))
	s.Run(8 * time.Second)
	want(t, "commits done meanwhile", done, 0)
	s.lab.Server().StoreErr = nil
	s.Settle()
	want(t, "commits done", done, 1)
	want(t, "coins", purses.Get(ada, 0).Coins, 1)
}

func TestMembersFindTheirRoomOnAnotherNode(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		first, second, third := s.lab.Server(), s.lab.AddServer(0), s.lab.AddServer(0)
		holder := first
		for _, node := range []*virtual.Server{first, second, third} {
			node.Store = first.Store
			node.Redirect = func(string) string {
				if node == holder {
					return ""
				}
				return holder.URL()
			}
			node.Stop()()
			node.Rooms().SetNodes([]string{first.URL(), second.URL(), third.URL()})
		}
		ada, bo := s.pair()
		wolf, err := wolves.Spawn(ada, Wolf{HP: 40})
		must(t, err)
		s.Settle()

		first.Stop()
		s.Run(6 * time.Second) // its lease has yet to run out
		holder = third
		s.within(3*time.Second, "both are back", func() bool { return ada.Online() && bo.Online() })
		cy, err := s.lab.NewMember().JoinAt(second.URL(), forest, s.options("cy"))
		must(t, err)
		s.Run(3 * time.Second)
		wantList(t, "members", roster(cy), "ada in 0", "bo in 1", "cy in 2")
		if _, ok := wolves.Get(cy, wolf.ID()); !ok {
			t.Error("the wolf is gone")
		}
	})
}
