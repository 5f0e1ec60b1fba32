package stories_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/virtual"
)

// guardReports collects the violations that members are told of.
func guardReports(members ...*warren.Room) *[]warren.Violation {
	got := new([]warren.Violation)
	for _, r := range members {
		r.OnViolation(func(v warren.Violation) { *got = append(*got, v) })
	}
	return got
}

func TestABrokenRuleIsDroppedCountedAndReported(t *testing.T) {
	type targets struct{ knight, ogre, placed warren.EntityID }
	writing := func(l *liar, kind string, id warren.EntityID, term wire.Term) warren.EntityID {
		l.spawnA(kind, func(e *world.Identity, _ *schema.Value) { e.ID, e.Term = wire.EntityID(id), term })
		return id
	}
	sending := func(event string, change func(*wire.Event)) func(*liar, targets) warren.EntityID {
		return func(l *liar, _ targets) warren.EntityID { l.sendA(event, change); return 0 }
	}
	for name, c := range map[string]struct {
		act           func(*liar, targets) (about warren.EntityID)
		cause, reason string
	}{
		"writing another's knight": {func(l *liar, on targets) warren.EntityID {
			return writing(l, "knight", on.knight, wire.Term{Epoch: liarEpoch})
		}, "forbidden", guard.NotOwner},
		"claiming a handover": {func(l *liar, on targets) warren.EntityID {
			return writing(l, "ogre", on.ogre, wire.Term{Epoch: liarEpoch, Handovers: 1})
		}, "forbidden", guard.NotOwner},
		"changing a placed ogre": {func(l *liar, on targets) warren.EntityID {
			return writing(l, "ogre", on.placed, wire.Term{Epoch: victimEpoch})
		}, "forbidden", guard.NotOwner},
		"state out of range": {func(l *liar, _ targets) warren.EntityID {
			l.spawnA("knight", func(_ *world.Identity, v *schema.Value) { v.State.Codes[0] = 127 })
			return 0
		}, "malformed", guard.BadValue},
		"an event out of range":     {sending("blow", func(e *wire.Event) { e.Payload = []byte{0xff} }), "malformed", guard.BadValue},
		"a forged sender":           {sending("blow", func(e *wire.Event) { e.From = 2 }), "forbidden", guard.Forged},
		"a decree with no reign":    {sending("decree", func(*wire.Event) {}), "forbidden", guard.NotMaster},
		"a decree in ada's reign":   {sending("decree", func(e *wire.Event) { e.Reign = victimEpoch }), "forbidden", guard.NotMaster},
		"a decree in its own epoch": {sending("decree", func(e *wire.Event) { e.Reign = liarEpoch }), "forbidden", guard.NotMaster},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryTourney(t, wired, func(t *testing.T, s *scene) {
				ada, _ := s.pair()
				knight := spawn(t, tourneyKnights, ada, TourneyKnight{at(5, 5), 50})
				ogre := spawn(t, tourneyOgres, ada, TourneyOgre{Pos: at(5, 5), HP: 50})
				placed, err := tourneyOgres.Place(ada, 0, ogre.Value())
				must(t, err)
				tourneyBlows.On(ada, func(warren.Message[Bite]) { t.Error("ada believed a blow") })
				tourneyDecrees.On(ada, func(warren.Message[Bite]) { t.Error("ada believed a decree") })
				reports := guardReports(ada)

				about := c.act(s.newLiar(ada), targets{knight.ID(), ogre.ID(), placed.ID()})
				s.Run(3 * time.Second)
				wantList(t, "the reports", slices.Compact(*reports), warren.Violation{Member: warren.MemberID(liarID), Entity: about, Reason: c.reason})
				want(t, "it was counted as "+c.cause, s.droppedOnTheWayTo(ada)[c.cause] > 0, true)
				want(t, "knights", count(tourneyKnights.All(ada)), 1)
				wantList(t, "ada's HP", []int{knight.Value().HP, ogre.Value().HP, placed.Value().HP}, 50, 50, 50)
				wantList(t, "ada owns them", []bool{knight.Mine(), ogre.Mine(), placed.Mine()}, true, true, true)
			})
		})
	}
}

func TestMotionBeyondItsSpeedIsSlowedAndReported(t *testing.T) {
	inEveryTourney(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		knight := spawn(t, tourneyKnights, bo, TourneyKnight{Pos: at(100, 100)})
		s.Settle()
		adaTold, cyTold := guardReports(ada), guardReports(cy)
		s.during(3*time.Second, func(since time.Duration) {
			must(t, knight.Set(TourneyKnight{Pos: at(100+50*since.Seconds(), 100), HP: 9}))
			got := seen(t, tourneyKnights, ada, knight)
			// Its rest pays for the first tick's 5 units, and it has saved up 11.
			if x := got.Value().Pos.X; x > 116+10.5*since.Seconds() {
				t.Fatalf("after %v at 10 a second, ada has it %v along", since, x-100)
			}
		})
		for _, told := range []*[]warren.Violation{adaTold, cyTold} {
			wantAbout(t, "reports in 3 seconds", len(*told), 3, 1)
			wantList(t, "the reports", slices.Compact(*told), warren.Violation{Member: bo.Me(), Entity: knight.ID(), Reason: guard.TooFast})
		}
		want(t, "it was counted", s.droppedOnTheWayTo(ada)["speed"] > 10, true)
		want(t, "its state, which is honest", seen(t, tourneyKnights, ada, knight).Value().HP, 9)

		s.Run(time.Second)
		if x := seen(t, tourneyKnights, s.join("di"), knight).Value().Pos.X; x > 160 {
			t.Errorf("a joiner has it %v along", x-100)
		}
		s.Settle()
		want(t, "ada draws it where it stopped", distance(seen(t, tourneyKnights, ada, knight).Smooth().Pos, knight.Value().Pos) < 1.0/64, true)
	})
}

func TestATeleportIsAppliedAndReported(t *testing.T) {
	inEveryTourney(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		knight := spawn(t, tourneyKnights, bo, TourneyKnight{Pos: at(100, 100)})
		s.Settle()
		reports := guardReports(ada)
		must(t, knight.Teleport(TourneyKnight{Pos: at(900, 900)}))
		s.Settle()
		change(t, knight, func(k *TourneyKnight) { k.Pos.X++ })
		s.Settle()
		want(t, "where ada draws it", seen(t, tourneyKnights, ada, knight).Smooth().Pos, at(901, 900))
		wantList(t, "the reports", *reports, warren.Violation{Member: bo.Me(), Entity: knight.ID(), Reason: guard.Teleported})
		want(t, "samples dropped", s.droppedOnTheWayTo(ada)["speed"], 0)
	})
}

func TestGoingToTheDoorInTheFirstOnEnterIsNotReported(t *testing.T) {
	inEveryTourney(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.join("ada"), s.join("bo")
		reports, knight := guardReports(ada), spawn(t, tourneyKnights, bo, TourneyKnight{})
		bo.OnEnter(func(warren.ZoneID) { must(t, knight.Set(TourneyKnight{Pos: at(500, 500)})) })
		s.lab.Member(bo).Loading = true
		s.Run(time.Second)
		s.lab.Member(bo).Loading = false
		s.Settle()
		wantList(t, "the reports", *reports)
		want(t, "where ada has it", seen(t, tourneyKnights, ada, knight).Value().Pos, at(500, 500))
	})
}

// guardedPlay is three honest members who run their knights and ogres round
// circles at exactly the speed allowed. The master decrees, and all hit the ogre.
type guardedPlay struct {
	*scene
	members []*warren.Room
	knights []*warren.Entity[TourneyKnight]
	frozen  *warren.Room
}

func (p *guardedPlay) frame() {
	const radius, speed = 20, 10
	sin, cos := math.Sincos(p.lab.Now().Seconds() * speed / radius)
	for i, r := range p.members {
		if r == p.frozen || p.lab.Member(r).Loading {
			continue
		}
		if k := p.knights[i]; k.Following().Leader == 0 {
			change(p.t, k, func(k *TourneyKnight) { k.Pos = guardedStep(k.Pos, at(100+radius*cos, 100+radius*sin)) })
		}
		for e := range tourneyOgres.All(r) {
			must(p.t, tourneyBlows.Send(r, warren.ToOwner(e.ID()), Bite{1}))
			if e.Mine() {
				change(p.t, e, func(o *TourneyOgre) { o.Pos = guardedStep(o.Pos, at(100+radius*sin, 100+radius*cos)) })
			}
		}
		if r.Master() == r.Me() {
			must(p.t, tourneyDecrees.Send(r, warren.ToAll(), Bite{1}))
		}
	}
}

// guardedStep is a frame's travel at full speed.
func guardedStep(from, to warren.Vec2) warren.Vec2 {
	share := min(10*frame.Seconds()/distance(from, to), 1)
	return at(from.X+(to.X-from.X)*share, from.Y+(to.Y-from.Y)*share)
}

func TestHonestPlayIsNeverReported(t *testing.T) {
	t.Parallel()
	awful := virtual.Conditions{Lag: 250 * ms, Jitter: 200 * ms, Loss: 0.25, Duplicate: 0.1}
	for name, c := range map[string]struct {
		virtual.Conditions
		trouble func(p *guardedPlay, turn int)
	}{
		"lag and loss": {awful, func(p *guardedPlay, _ int) { p.Run(2 * time.Second) }},
		"cuts": {rough, func(p *guardedPlay, turn int) {
			heal := []func() func(){p.lab.Member(p.members[turn%3]).Cut, p.lab.Member(p.members[turn%3]).Isolate}[turn%2]()
			p.Run(time.Duration(1+turn) * time.Second)
			heal()
		}},
		"freezes": {rough, func(p *guardedPlay, turn int) {
			p.frozen = p.members[turn%3]
			thaw := p.Freeze(p.frozen)
			p.Run(time.Duration(1+turn) * 700 * ms)
			thaw()
			p.frozen = nil
		}},
		"hitches that are made up for in one frame": {rough, func(p *guardedPlay, turn int) {
			m, hitch := p.lab.Member(p.members[turn%3]), time.Duration(1+turn)*500*ms
			m.Loading = true
			p.Run(hitch)
			m.Loading = false
			change(p.t, p.knights[turn%3], func(k *TourneyKnight) { k.Pos.X += 10 * hitch.Seconds() })
		}},
		"handovers": {awful, func(p *guardedPlay, turn int) {
			for i, r := range p.members {
				r.SetView(viewAround(at(100+float64((i+turn)%3)*200, 100)))
			}
			p.Run(2 * time.Second)
		}},
		"changes of zone": {awful, func(p *guardedPlay, turn int) {
			r := p.members[turn%3]
			must(p.t, r.Enter(1-r.Zone()))
		}},
		"encounters": {rough, func(p *guardedPlay, turn int) {
			r := p.members[turn%3]
			must(p.t, r.StartEncounter())
			p.within(5*time.Second, "it has begun", func() bool { return r.Zone().IsEncounter() })
			p.Run(time.Duration(turn) * 300 * ms)
			must(p.t, r.EndEncounter())
		}},
		"following": {awful, func(p *guardedPlay, turn int) {
			k := p.knights[1+turn%2]
			must(p.t, k.Follow(warren.Following{Leader: p.knights[0].ID(), Offset: warren.Vec3{X: 60}, Lag: time.Duration(turn/2) * 200 * ms}))
			p.Run(time.Duration(turn) * 300 * ms)
			must(p.t, k.Follow(warren.Following{}))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryTourney(t, c.Conditions, func(t *testing.T, s *scene) {
				p := &guardedPlay{scene: s}
				for _, name := range []string{"ada", "bo", "cy"} {
					r := s.tourneyLevel(s.join(name))
					k := spawn(t, tourneyKnights, r, TourneyKnight{Pos: at(100, 100)})
					r.OnEnter(func(z warren.ZoneID) { // the door is far from where it was
						change(t, k, func(k *TourneyKnight) { k.Pos = at(100, 100+float64(z%2)*500) })
					})
					p.members, p.knights = append(p.members, r), append(p.knights, k)
				}
				reports := guardReports(p.members...)
				s.Settle()
				s.OnFrame(p.frame)
				for turn := range 6 {
					c.trouble(p, turn)
					s.Run(2 * time.Second)
				}
				s.Run(3 * time.Second)
				wantList(t, "the reports", *reports)
				for _, r := range p.members {
					must(t, s.lab.Member(r).Err())
					dropped := s.droppedOnTheWayTo(r)
					wantList(t, "drops for speed, as forbidden and as malformed", []uint64{dropped["speed"], dropped["forbidden"], dropped["malformed"]}, 0, 0, 0)
				}
			})
		})
	}
}

func TestTheModeratorCanKick(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		s.settings.Moderated = true
		ada, bo, cy := s.trio()
		spawn(t, wolves, cy, Wolf{Name: "fang"})
		d := s.diary(bo)
		s.Settle()
		d.lines = nil
		want(t, "the moderator", cy.Moderator(), ada.Me())
		wantError(t, bo.Kick(cy.Me(), "no"), warren.ErrRefused, "moderator")
		wantError(t, ada.Kick(ada.Me(), "no"), warren.ErrRefused, "itself")
		wantError(t, ada.Kick(99, "no"), warren.ErrGone, "99")
		wantError(t, ada.Kick(cy.Me(), string(noise(2000))), warren.ErrTooLarge, "1024")

		must(t, ada.Kick(cy.Me(), "too fast"))
		s.Settle()
		wantError(t, cy.Update(), warren.ErrClosed, "too fast")
		wantError(t, cy.Update(), warren.ErrRefused)
		d.readsInAnyOrder("cy leaves", "fang vanishes with 0")
	})
}

func TestTheModeratorIsTheLongestStandingMemberPresent(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.settings.Moderated = true
		ada, bo, cy := s.trio()
		heal := s.unplug(ada)
		s.Settle()
		want(t, "the moderator while ada is away", cy.Moderator(), bo.Me())
		heal()
		s.Settle()
		want(t, "the moderator once she is back", cy.Moderator(), ada.Me())

		s.unplug(ada)
		s.Settle()
		wantError(t, bo.Kick(ada.Me(), "asleep"), warren.ErrRefused, "stands in", "longer")
		must(t, s.lab.Member(bo).Client().Request(wire.Note{Verb: wire.Kick, Member: wire.MemberID(ada.Me())}))
		must(t, bo.Kick(cy.Me(), "rude"))
		s.Settle()
		wantList(t, "members left", roster(bo), "ada in 0, away", "bo in 1")
		want(t, "kicks forbidden", s.lab.Server().Dropped()["forbidden"], 1)
	})
}

func TestNobodyKicksInARoomThatIsNotModerated(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		want(t, "the moderator", ada.Moderator(), 0)
		wantError(t, ada.Kick(bo.Me(), "no"), warren.ErrRefused, "Moderated")
	})
}

func TestTheServerRefusesAKickOrAnEntryThatTheLibraryWouldNotSend(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.settings.Moderated = true
		ada, bo := s.pair()
		l := s.newLiar(ada)
		must(t, bo.StartEncounter())
		s.Run(time.Second)
		l.server.Link.Send(link.Control, wire.Note{Verb: wire.Kick, Member: victimID}.Marshal())
		l.server.Link.Send(link.Control, wire.Note{Verb: wire.Enter, Number: uint64(bo.Zone())}.Marshal())
		s.Run(time.Second)
		must(t, ada.Update())
		want(t, "the liar's zone", ada.Members()[2].Zone, 0)
		want(t, "requests forbidden", s.lab.Server().Dropped()["forbidden"], 2)
	})
}
