package stories_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/virtual"
)

// chatter has two members howl at each other in every frame, while a wolf of
// the first walks. The function that it returns ends that, and checks that
// nothing was lost and nobody seemed to go.
func (s *scene) chatter(ada, bo *warren.Room) (finish func()) {
	t := s.t
	adaHeard, boHeard, sent, talking := hear(ada), hear(bo), 0, true
	grey := spawn(t, wolves, ada, Wolf{})
	stop := s.walk(grey, circling(at(100, 100)))
	ada.OnMember(func(m warren.Member, p warren.Presence) {
		if m.ID == ada.Me() || m.ID == bo.Me() {
			t.Errorf("at %v, %s: %v", s.lab.Now(), m.Name, p)
		}
	})
	s.OnFrame(func() {
		if talking {
			must(t, howls.Send(ada, warren.To(bo.Me()), Howl{N: sent}))
			must(t, howls.Send(bo, warren.To(ada.Me()), Howl{N: sent}))
			sent++
		}
	})
	return func() {
		t.Helper()
		talking = false
		stop()
		must(t, grey.Set(Wolf{Pos: at(100, 100)}))
		s.Settle()
		wantList(t, "ada's howls", *adaHeard, upTo(sent)...)
		wantList(t, "bo's howls", *boHeard, upTo(sent)...)
		want(t, "the wolf", seen(t, wolves, bo, grey).Value(), grey.Value())
	}
}

func (s *scene) awaitPath(r *warren.Room, path string, d time.Duration) {
	s.t.Helper()
	s.within(d, "the path is "+path, func() bool { return r.Stats().Server.Path == path })
}

func TestPlayFallsBackFromUDPAndReturns(t *testing.T) {
	for name, block := range map[string]struct{ up, down bool }{"both ways": {true, true}, "up": {up: true}, "down": {down: true}} {
		t.Run(name, func(t *testing.T) {
			inEveryShape(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				finish, m := s.chatter(ada, bo), s.lab.Member(bo)
				s.awaitPath(bo, "udp", time.Second)

				m.Up.NoDatagrams, m.Down.NoDatagrams = block.up, block.down
				s.Run(10 * time.Second)
				want(t, "path", bo.Stats().Server.Path, "websocket")

				m.Up.NoDatagrams, m.Down.NoDatagrams = false, false
				s.awaitPath(bo, "udp", 6*time.Second)
				s.Run(time.Second)
				before := m.Up.Stream.Bytes + m.Down.Stream.Bytes
				s.Run(5 * time.Second)
				want(t, "bytes on the WebSocket once UDP is back", m.Up.Stream.Bytes+m.Down.Stream.Bytes-before, 0)
				finish()
			})
		})
	}
}

func TestPlayWhereUDPNeverWorks(t *testing.T) {
	inEveryShape(t, virtual.Conditions{Lag: 30 * ms, Loss: 0.02}, func(t *testing.T, s *scene) {
		ada, office := s.join("ada"), s.lab.NewMember()
		office.Up.NoDatagrams, office.Down.NoDatagrams = true, true
		bo, err := office.Join(forest, s.options("bo"))
		must(t, err)
		s.Settle()
		finish := s.chatter(ada, bo)
		s.Run(10 * time.Second)
		finish()
		want(t, "path", bo.Stats().Server.Path, "websocket")
	})
}

func TestUDPFollowsAChangeOfAddress(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		finish, m := s.chatter(ada, bo), s.lab.Member(bo)
		s.awaitPath(bo, "udp", time.Second)
		m.ChangeAddress()
		s.Run(5 * time.Second)
		before := m.Down.Stream.Bytes
		s.Run(5 * time.Second)
		want(t, "bytes on the WebSocket", m.Down.Stream.Bytes-before, 0)
		finish()
	})
}

func TestStatsDescribeTheLink(t *testing.T) {
	inEveryShape(t, virtual.Conditions{Lag: 50 * ms, Loss: 0.1}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		finish, m := s.chatter(ada, bo), s.lab.Member(ada)
		s.Run(30 * time.Second)
		if s.direct() {
			s.Run(4 * time.Minute) // the server sends little, so its counts take longer to even out
		}
		stats := ada.Stats()
		wantAbout(t, "RTT in ms", int(stats.Server.RTT/ms), 100, 10)
		wantAbout(t, "loss in percent", int(100*stats.Server.Loss), 11, 10)
		wantAbout(t, "bytes out", int(stats.Server.BytesOut), m.Up.Bytes(), m.Up.Bytes()/50)
		wantAbout(t, "bytes in", int(stats.Server.BytesIn), m.Down.Bytes()*9/10, m.Down.Bytes()/20)
		wantAbout(t, "packets out", int(stats.Server.PacketsOut), m.Up.Datagrams.Packets+m.Up.Stream.Packets, 5)

		if s.settings.Mode == warren.Hub {
			want(t, "peers in a hub", len(stats.Peers), 0)
		} else {
			peer := stats.Peers[bo.Me()]
			want(t, "the path to bo", peer.Path, []string{1: "webrtc", 2: "relay"}[s.hops()])
			want(t, "bo is direct", ada.Members()[1].Direct, s.direct())
			wantAbout(t, "RTT to bo in ms", int(peer.RTT/ms), 100*s.hops(), 10*s.hops())
		}
		finish()
	})
}

func TestSimulateWorsensOneMembersNetwork(t *testing.T) {
	inEveryShape(t, virtual.Conditions{}, func(t *testing.T, s *scene) {
		o := s.options("bo")
		o.Simulate = warren.Conditions{Lag: 100 * ms, Jitter: 10 * ms, Loss: 0.15}
		ada, bo := s.join("ada"), s.Join(forest, o)
		s.Settle()
		finish := s.chatter(ada, bo)
		s.Run(30 * time.Second)
		wantAbout(t, "bo's RTT in ms", int(bo.Stats().Server.RTT/ms), 205, 20)
		wantAbout(t, "bo's loss in percent", int(100*bo.Stats().Server.Loss), 16, 14)
		wantAbout(t, "ada's RTT in ms", int(ada.Stats().Server.RTT/ms), 0, 3)
		finish()

		o.Simulate.Loss = 15
		_, err := s.TryJoin(forest, o)
		wantError(t, err, warren.ErrRange, "Loss")
	})
}

func garbage(dice *rand.Rand) []byte {
	data := make([]byte, dice.IntN(1<<dice.IntN(11)))
	for i := range data {
		data[i] = byte(dice.Uint32())
	}
	return data
}

func total(dropped map[string]uint64) (n int) {
	for _, count := range dropped {
		n += int(count)
	}
	return n
}

func TestForgedAndReplayedDatagramsAreCountedAndDropped(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		finish, m, dice := s.chatter(ada, bo), s.lab.Member(bo), rand.New(rand.NewPCG(1, 2))
		var up, down []byte
		m.Up.Tap = func(d []byte) { up = slices.Clone(d) }
		m.Down.Tap = func(d []byte) { down = slices.Clone(d) }
		s.Run(time.Second)
		m.Up.Tap, m.Down.Tap = nil, nil

		rounds := 0
		s.during(5*time.Second, func(time.Duration) {
			rounds++
			s.lab.Server().Inject(garbage(dice))
			s.lab.Server().Inject(up)
			for i, real := range [][]byte{up, down} {
				damaged := slices.Clone(real)
				damaged[dice.IntN(len(damaged))] ^= 1 << dice.IntN(8)
				for _, bad := range [][]byte{garbage(dice), real, damaged, real[:dice.IntN(len(real))]} {
					m.InjectDatagram(i == 0, bad)
				}
			}
		})
		finish()
		wantAbout(t, "drops at the server", total(s.lab.Server().Dropped()), 6*rounds, 10)
		wantAbout(t, "drops at bo", total(bo.Stats().Dropped), 4*rounds, 10)
	})
}

func TestAMemberWhoTalksNonsenseDisturbsNobody(t *testing.T) {
	for name, up := range map[string]bool{"from it": true, "to it": false} {
		t.Run(name, func(t *testing.T) {
			inEveryShape(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				finish, dice := s.chatter(ada, bo), rand.New(rand.NewPCG(3, 4))
				dropped := 0
				for range 6 {
					eve := s.join("eve")
					s.during(time.Second, func(time.Duration) {
						for range 20 {
							nonsense := garbage(dice)
							if dice.IntN(3) == 0 { // to be relayed
								nonsense = append(wire.AppendRelay(nil, wire.Holder(bo.Me())), nonsense...)
							}
							if len(nonsense) == 0 || nonsense[0] != wire.FrameEnd { // which would end it too soon
								s.lab.Member(eve).InjectFrame(up, nonsense)
							}
						}
					})
					dropped += total(eve.Stats().Dropped)
					s.Crash(eve)
				}
				finish()
				want(t, "drops were counted", dropped+total(s.lab.Server().Dropped()) > 0, true)
			})
		})
	}
}
