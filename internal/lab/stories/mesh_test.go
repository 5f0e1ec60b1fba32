package stories_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// pathTo is a member's path to another, on which Members and Stats must agree.
func pathTo(t *testing.T, r, other *warren.Room) string {
	t.Helper()
	path := r.Stats().Peers[other.Me()].Path
	direct := slices.ContainsFunc(r.Members(), func(m warren.Member) bool { return m.ID == other.Me() && m.Direct })
	want(t, "Member.Direct on the path "+path, direct, path == "webrtc")
	return path
}

func wantPath(t *testing.T, a, b *warren.Room, path string) {
	t.Helper()
	wantList(t, fmt.Sprintf("paths between members %d and %d", a.Me(), b.Me()), []string{pathTo(t, a, b), pathTo(t, b, a)}, path, path)
}

// dials counts a member's attempts at direct connections.
func (s *scene) dials(r *warren.Room) (offers, answers int) {
	for _, o := range s.lab.Member(r).Dials {
		if o.Offer {
			offers++
		} else {
			answers++
		}
	}
	return offers, answers
}

// latency is how long a howl takes from Send to its handler.
func (s *scene) latency(from, to *warren.Room) time.Duration {
	s.t.Helper()
	start, heard := s.lab.Now(), false
	defer howls.On(to, func(warren.Message[Howl]) { heard = true })()
	must(s.t, howls.Send(from, warren.To(to.Me()), Howl{}))
	s.within(10*time.Second, "the howl is heard", func() bool { return heard })
	return s.lab.Now() - start
}

func (s *scene) crowd(n int) []*warren.Room {
	s.t.Helper()
	rooms, err := s.lab.JoinTogether(s.game, slices.Repeat([]warren.JoinOptions{s.options("guest")}, n)...)
	must(s.t, err)
	return rooms
}

// everyoneHearsEveryone has each member howl and spawn a wolf.
func (s *scene) everyoneHearsEveryone(rooms []*warren.Room) {
	s.t.Helper()
	var heard []*[]int
	for i, r := range rooms {
		heard = append(heard, hear(r))
		spawn(s.t, wolves, r, Wolf{HP: i})
		must(s.t, howls.Send(r, warren.ToAll(), Howl{N: i}))
	}
	s.Settle()
	for i, r := range rooms {
		wantList(s.t, "howls", slices.Sorted(slices.Values(*heard[i])), upTo(len(rooms))...)
		want(s.t, "wolves", count(wolves.All(r)), len(rooms))
	}
}

func TestEightMembersJoinInTheSameInstant(t *testing.T) {
	s := newMesh(t, rough)
	rooms := s.crowd(8)
	s.everyoneHearsEveryone(rooms)
	s.Run(20 * time.Second)
	links := 0
	for i, r := range rooms {
		offers, answers := s.dials(r)
		want(t, "offers, one to each who joined earlier", offers, int(r.Me())-1)
		want(t, "answers", answers, 7-offers)
		for _, other := range rooms[:i] {
			if s.lab.Member(r).Connected(s.lab.Member(other)) {
				links++
			}
		}
	}
	want(t, "direct links", links, 28)
}

func TestOnePairOfFiveCannotConnect(t *testing.T) {
	s := newMesh(t, wired)
	rooms := s.crowd(5)
	bo, di := rooms[1], rooms[3]
	s.Cut(bo, di)
	s.everyoneHearsEveryone(rooms)
	finish := s.chatter(bo, di)
	s.Run(3 * time.Minute)
	finish()
	for i, r := range rooms {
		for _, other := range rooms[:i] {
			if r == di && other == bo {
				wantPath(t, r, other, "relay")
			} else {
				wantPath(t, r, other, "webrtc")
			}
		}
	}
	// Attempts of 8 s, with 1, 2, 4, 8, 16, 32 and 60 s between them.
	wantAbout(t, "bo's attempts with di", len(s.lab.Member(bo).Dials)-3, 8, 1)
}

func TestFromWiFiToMobileInMidGame(t *testing.T) {
	for _, who := range []string{"offerer", "answerer"} {
		for _, reset := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/reset=%v", who, reset), func(t *testing.T) {
				s := newMesh(t, wired)
				ada, bo := s.pair()
				finish, m := s.chatter(ada, bo), s.lab.Member(map[string]*warren.Room{"answerer": ada, "offerer": bo}[who])
				s.Run(time.Second)
				if m.ChangeAddress(); reset {
					m.BreakStream()
				}
				s.Run(2 * time.Second)
				wantPath(t, ada, bo, "relay")
				s.Run(9 * time.Second)
				wantPath(t, ada, bo, "webrtc")
				finish()
				wantList(t, "members", roster(bo), "ada in 0", "bo in 1")
				want(t, "attempts", len(m.Dials), 2)
			})
		}
	}
}

func TestPlayStartsOnTheRelayAndMoves(t *testing.T) {
	s := newMesh(t, virtual.Conditions{Lag: 40 * ms})
	ada, bo := s.join("ada"), s.join("bo")
	s.Run(frame)
	heard, finish := hear(ada), s.chatter(ada, bo)
	s.within(200*ms, "ada hears bo", func() bool { return len(*heard) > 0 })
	wantPath(t, ada, bo, "relay")
	s.Run(time.Second)
	wantPath(t, ada, bo, "webrtc")
	down := &s.lab.Member(ada).Down
	before := down.Datagrams.Packets + down.Stream.Packets
	s.Run(5 * time.Second)
	wantAbout(t, "packets from the server in 5 s", down.Datagrams.Packets+down.Stream.Packets-before, 10, 2)
	finish()
}

func TestAnEventBetweenDirectMembersTakesOneHop(t *testing.T) {
	const hop = 40 * ms
	inEveryShape(t, virtual.Conditions{Lag: hop}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		// It leaves with one Update, and is announced by another.
		least := time.Duration(s.hops()) * hop
		for range 10 {
			if took := s.latency(ada, bo); took < least || took > least+2*frame {
				t.Fatalf("a howl took %v, want %v and up to two frames", took, least)
			}
		}
		t.Logf("from Send to its handler: %v", s.latency(bo, ada))
	})
}

func TestADeadDirectPathFallsBackAndIsTriedAgain(t *testing.T) {
	for name, cut := range map[string]struct{ there, back bool }{"both ways": {true, true}, "to bo": {there: true}, "to ada": {back: true}} {
		for _, lasts := range []time.Duration{3 * time.Second, 30 * time.Second} {
			t.Run(fmt.Sprint(name, "/", lasts), func(t *testing.T) {
				s := newMesh(t, virtual.Conditions{Lag: 40 * ms})
				ada, bo := s.pair()
				finish, longest := s.chatter(ada, bo), time.Duration(0)
				s.Run(time.Second)
				for _, r := range []*warren.Room{ada, bo} {
					last := s.lab.Now()
					howls.On(r, func(warren.Message[Howl]) { longest, last = max(longest, s.lab.Now()-last), s.lab.Now() })
				}
				a, b := s.lab.Member(ada), s.lab.Member(bo)
				a.To(b).NoDatagrams, b.To(a).NoDatagrams = cut.there, cut.back
				s.Run(lasts)
				wantPath(t, ada, bo, "relay")

				a.To(b).NoDatagrams, b.To(a).NoDatagrams = false, false
				s.Run(lasts / 2)
				wantPath(t, ada, bo, "webrtc")
				want(t, "a new connection was needed", len(b.Dials) > 1, lasts > 8*time.Second)
				finish()
				if t.Logf("the longest wait for a howl: %v", longest); longest > time.Second {
					t.Error("want it within a second")
				}
			})
		}
	}
}

func TestAnOwnerScopesForEachPeer(t *testing.T) {
	s := newMesh(t, wired)
	s.settings.FarEvery = warren.Never
	ada, bo, cy := s.trio()
	bo.SetView(viewAround(at(100, 100)))
	cy.SetView(viewAround(at(500, 500)))
	west := spawn(t, wolves, ada, Wolf{Pos: at(110, 100)})
	s.walk(west, circling(at(100, 100)))
	for range 100 {
		s.walk(spawn(t, wolves, ada, Wolf{Pos: at(510, 500)}), circling(at(500, 500)))
	}
	s.Run(time.Second)
	before := ada.Stats().Peers
	wantList(t, "updates for bo and cy", s.updates(50*tick, seen(t, wolves, bo, west), seen(t, wolves, cy, west)), 50, 0)
	sent := func(r *warren.Room) uint64 { return ada.Stats().Peers[r.Me()].BytesOut - before[r.Me()].BytesOut }
	if sent(cy) < sent(bo)+50*30 {
		t.Errorf("one wolf in view took %d bytes, and a hundred %d", sent(bo), sent(cy))
	}
	cy.SetView(viewAround(at(100, 100)))
	s.Run(3 * tick)
	wantAbout(t, "updates once cy has turned", s.updates(10*tick, seen(t, wolves, cy, west))[0], 10, 1)
}

func TestAJoinerEndsUpWhereTheOthersAre(t *testing.T) {
	for name, upset := range map[string]func(*scene, *warren.Room) (end func()){
		"nothing goes wrong":         func(*scene, *warren.Room) func() { return func() {} },
		"the owner loses the server": func(s *scene, owner *warren.Room) func() { return s.Cut(owner, nil) },
		"the owner is frozen":        func(s *scene, owner *warren.Room) func() { return s.Freeze(owner) },
	} {
		t.Run(name, func(t *testing.T) {
			for frames := range 20 { // from the owner's last changes to the join
				s := newScene(t, warren.Mesh, virtual.Options{Seed: *storySeed + uint64(frames), Conditions: rough})
				ada, bo := s.pair()
				grey, old, last := spawn(t, wolves, ada, Wolf{HP: 40}), spawn(t, wolves, ada, Wolf{}), spawn(t, wolves, ada, Wolf{})
				stop := s.walk(grey, circling(at(100, 100)))
				s.Run(time.Second)
				stop()
				change(t, grey, func(w *Wolf) { w.HP = 30 })
				must(t, old.Despawn())
				cub := spawn(t, wolves, ada, Wolf{Name: "cub"})
				s.Run(time.Duration(frames) * frame)

				end := upset(s, ada)
				cy := s.join("cy")
				wolves.OnChange(cy, func(e *warren.Entity[Wolf], old Wolf) { want(t, "HP has gone back", e.Value().HP > old.HP, false) })
				s.Run(time.Duration(frames%4) * time.Second)
				end()
				must(t, last.Despawn())
				s.Settle()
				want(t, "cy's wolves", count(wolves.All(cy)), 2)
				want(t, "grey", seen(t, wolves, cy, grey).Smooth(), seen(t, wolves, bo, grey).Smooth())
				want(t, "grey's HP", seen(t, wolves, cy, grey).Value().HP, 30)
				want(t, "the cub", seen(t, wolves, cy, cub).Value(), cub.Value())
				wantPath(t, ada, cy, "webrtc")
			}
		})
	}
}

func TestDirectMembersPlayOnWithoutTheServer(t *testing.T) {
	s := newMesh(t, wired)
	ada, bo, cy := s.trio()
	s.Cut(ada, cy)
	grey, old := spawn(t, wolves, ada, Wolf{Name: "grey", HP: 40}), spawn(t, wolves, ada, Wolf{Name: "old"})
	s.Settle()
	boNews, cyNews := s.diary(bo), s.diary(cy)

	restart := s.StopServer()
	s.Run(3 * time.Minute)
	wantList(t, "who is online", []bool{ada.Online(), bo.Online(), cy.Online()}, false, false, false)
	wantPath(t, ada, bo, "webrtc")
	change(t, grey, func(w *Wolf) { w.HP, w.Pos = 30, at(5, 5) })
	must(t, old.Despawn())
	spawn(t, wolves, ada, Wolf{Name: "cub"})
	must(t, howls.Send(ada, warren.ToOthers(), Howl{N: 1}))
	howls.On(bo, func(warren.Message[Howl]) { want(t, "the howl is old news", bo.CatchingUp(), false) })
	s.Settle()
	boNews.readsInAnyOrder("grey goes from 40 to 30", "old vanishes with 0", "cub appears with 0", "howl 1")
	cyNews.reads()

	restart()
	s.during(15*time.Second, func(time.Duration) { want(t, "grey", seen(t, wolves, bo, grey).Smooth(), grey.Value()) })
	wantList(t, "who is online", []bool{ada.Online(), bo.Online(), cy.Online()}, true, true, true)
	boNews.reads()
	cyNews.readsInAnyOrder("~grey goes from 40 to 30", "~old vanishes with 0", "~cub appears with 0", "howl 1")
	di := s.join("di")
	want(t, "the server's copy of grey", seen(t, wolves, di, grey).Value(), grey.Value())
	want(t, "its wolves", count(wolves.All(di)), 2)
	want(t, "bo's attempts", len(s.lab.Member(bo).Dials), 2)
}

func TestAMemberWhoReachesItsPeersButNotTheServer(t *testing.T) {
	s := newMesh(t, wired)
	ada, bo := s.pair()
	grey, pet := spawn(t, wolves, ada, Wolf{Name: "grey", HP: 40}), spawn(t, wolves, bo, Wolf{Name: "pet", HP: 9})
	s.Settle()
	adaNews, boNews := s.diary(ada), s.diary(bo)

	heal := s.Cut(bo, nil)
	s.Run(30 * time.Second)
	adaNews.reads("bo is away")
	wantList(t, "who is online", []bool{ada.Online(), bo.Online()}, true, false)
	wantPath(t, ada, bo, "webrtc")
	change(t, grey, func(w *Wolf) { w.HP = 30 })
	change(t, pet, func(w *Wolf) { w.HP = 8 })
	must(t, howls.Send(bo, warren.ToAll(), Howl{N: 1}))
	s.Run(3 * tick)
	for _, news := range []*diary{adaNews, boNews} {
		news.readsInAnyOrder("grey goes from 40 to 30", "pet goes from 9 to 8", "howl 1")
	}

	heal()
	s.Settle()
	adaNews.reads("bo is back")
	boNews.reads()
}

func TestAMemberWhoReachesTheServerButNotItsPeers(t *testing.T) {
	s := newMesh(t, wired)
	ada, bo, cy := s.trio()
	finish := s.chatter(ada, bo)
	s.lab.Member(bo).CutPeers()
	s.during(20*time.Second, func(time.Duration) { want(t, "bo is online", bo.Online(), true) })
	finish()
	wantPath(t, ada, bo, "relay")
	wantPath(t, bo, cy, "relay")
	wantPath(t, ada, cy, "webrtc")
}

func TestRelayOnlyNeverDialsAndIsNeverAsked(t *testing.T) {
	s := newMesh(t, wired)
	shy := s.options("bo")
	shy.RelayOnly = true
	ada, bo, cy := s.join("ada"), s.Join(forest, shy), s.join("cy")
	s.everyoneHearsEveryone([]*warren.Room{ada, bo, cy})
	s.StopServer()()
	s.Run(3 * time.Minute)
	wantPath(t, ada, bo, "relay")
	wantPath(t, bo, cy, "relay")
	wantPath(t, ada, cy, "webrtc")
	want(t, "bo's attempts", len(s.lab.Member(bo).Dials), 0)
	want(t, "ada's, with cy alone", len(s.lab.Member(ada).Dials), 1)
	want(t, "cy's, with ada alone", len(s.lab.Member(cy).Dials), 1)
}

func TestStatsDescribeEachPeer(t *testing.T) {
	s := newMesh(t, wired)
	ada, bo, cy := s.trio()
	a, b := s.lab.Member(ada), s.lab.Member(bo)
	a.To(b).Conditions = virtual.Conditions{Lag: 70 * ms, Loss: 0.1}
	before, out, in := ada.Stats().Peers[bo.Me()], a.To(b).Datagrams, b.To(a).Datagrams
	finish := s.chatter(ada, bo)
	s.Run(20 * time.Second)

	peers := ada.Stats().Peers
	got := peers[bo.Me()]
	want(t, "peers", len(peers), 2)
	wantAbout(t, "RTT to bo in ms", int(got.RTT/ms), 90, 10)
	wantAbout(t, "loss to bo in percent", int(100*got.Loss), 11, 10)
	want(t, "loss to cy", peers[cy.Me()].Loss, 0)
	want(t, "bytes out", int(got.BytesOut-before.BytesOut), a.To(b).Datagrams.Bytes-out.Bytes)
	want(t, "packets out", int(got.PacketsOut-before.PacketsOut), a.To(b).Datagrams.Packets-out.Packets)
	wantAbout(t, "bytes in", int(got.BytesIn-before.BytesIn), b.To(a).Datagrams.Bytes-in.Bytes, 500)

	s.Cut(ada, bo)
	s.during(20*time.Second, func(time.Duration) {
		next := ada.Stats().Peers[bo.Me()]
		want(t, "a count went down", next.BytesIn < got.BytesIn || next.BytesOut < got.BytesOut, false)
		got = next
	})
	finish()
	must(t, cy.Leave())
	s.Settle()
	want(t, "peers once cy has left", len(ada.Stats().Peers), 1)
}

func TestTheOperatorsICEServersReachTheDialer(t *testing.T) {
	for _, named := range [][]string{nil, {"stun:stun.test:3478", "turn:ada:secret@turn.test:3478"}} {
		s := newScene(t, warren.Mesh, virtual.Options{Conditions: rough, ICEServers: named})
		ada, bo := s.pair()
		s.StopServer()()
		s.lab.Member(bo).ChangeAddress()
		s.Settle()
		dials := slices.Concat(s.lab.Member(ada).Dials, s.lab.Member(bo).Dials)
		want(t, "attempts", len(dials), 4)
		for _, o := range dials {
			want(t, "the server", o.ServerURL, s.lab.Server().URL())
			wantList(t, "further servers", o.ICEServers, named...)
		}
	}
}

func TestAMeshsServerSendsTwoPacketsASecond(t *testing.T) {
	s := newMesh(t, wired)
	rooms := s.crowd(5)
	s.Settle()
	for _, r := range rooms {
		for range 20 {
			s.walk(spawn(t, wolves, r, Wolf{}), circling(at(100, 100)))
		}
		s.OnFrame(func() { must(t, howls.Send(r, warren.ToOthers(), Howl{})) })
	}
	s.Run(2 * time.Second)
	sent := func() (n int) {
		for _, r := range rooms {
			n += s.lab.Member(r).Down.Datagrams.Packets + s.lab.Member(r).Down.Stream.Packets
		}
		return n
	}
	before := sent()
	s.Run(10 * time.Second)
	wantAbout(t, "packets to five members in 10 s", sent()-before, 100, 10)
}
