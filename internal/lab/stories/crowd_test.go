package stories_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// A farPack is one member's wolves, in a hub whose other members all look elsewhere.
type farPack struct {
	*scene
	viewer        *warren.Room
	wolves, twins []*warren.Entity[Wolf]
	resting       bool
}

// newFarPack has the first so many of its wolves each take a step in every second.
func newFarPack(t *testing.T, members, size, movers int) *farPack {
	p := &farPack{scene: newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})}
	rooms, err := p.lab.JoinTogether(p.game, slices.Repeat([]warren.JoinOptions{p.options("")}, members)...)
	must(t, err)
	for _, r := range rooms {
		r.SetView(viewAround(at(0, 0)))
	}
	for i := range size {
		p.wolves = append(p.wolves, spawn(t, wolves, rooms[0], Wolf{Pos: at(200+float64(i%100), 200+float64(i/100))}))
	}
	p.Settle()
	p.viewer = rooms[1]
	for _, e := range p.wolves {
		p.twins = append(p.twins, seen(t, wolves, p.viewer, e))
	}
	const framesApart = int(time.Second / frame)
	frames := 0
	p.OnFrame(func() {
		frames++
		for i := frames % framesApart; i < movers && !p.resting; i += framesApart {
			change(t, p.wolves[i], func(w *Wolf) { w.Pos.X++ })
		}
	})
	return p
}

func TestWhatFitsTheRationComesEvery25thTick(t *testing.T) {
	heavy(t)
	for name, c := range map[string]struct{ members, size, movers int }{
		"a party among monsters":       {5, 500, 500},
		"a full hub":                   {200, 200, 200},
		"a few movers among thousands": {2, 5000, 300},
	} {
		t.Run(name, func(t *testing.T) {
			p := newFarPack(t, c.members, c.size, c.movers)
			p.Run(15 * tick)
			for i, got := range p.updates(50*tick, p.twins[:c.movers]...) {
				want(t, fmt.Sprint("updates of wolf ", i, " in 50 ticks"), got, 2)
			}
		})
	}
}

func TestMotionOutOfViewIsRationedAndConverges(t *testing.T) {
	heavy(t)
	for _, c := range []struct{ members, movers, ration int }{{2, 1500, 1024}, {2, 4000, 1024}, {128, 800, 512}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			p := newFarPack(t, c.members, c.movers, c.movers)
			p.Run(90 * tick) // what was saved up has been spent
			sent := 0
			for _, n := range p.updates(25*tick, p.twins...) {
				sent += n
			}
			wantAbout(t, "updates in 25 ticks", sent, c.ration, c.ration/16)

			p.resting = true
			p.Run(time.Duration(25*c.movers/c.ration+10) * tick)
			for i, e := range p.wolves {
				want(t, fmt.Sprint("wolf ", i, " after one round"), p.twins[i].Value(), e.Value())
			}
		})
	}
}

func TestAShortFarEveryIsNotRationed(t *testing.T) {
	heavy(t)
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})
	s.settings.FarEvery = 10
	ada, bo := s.pair()
	bo.SetView(viewAround(at(0, 0)))
	var pack []*warren.Entity[Wolf]
	for range 3000 {
		pack = append(pack, spawn(t, wolves, ada, Wolf{Pos: at(500, 500)}))
	}
	s.Settle()
	for _, e := range pack {
		must(t, e.Set(Wolf{Pos: at(501, 500)}))
	}
	s.Run(20 * tick)
	for _, e := range pack {
		want(t, "a far wolf", seen(t, wolves, bo, e).Value(), e.Value())
	}
}

func TestAJoinerOfACrowdIsNotSentEverythingBeforeItCanLook(t *testing.T) {
	heavy(t)
	p := newFarPack(t, 40, 400, 400)
	slow := p.lab.NewMember()
	slow.Up.Lag, slow.Down.Lag = 400*ms, 400*ms
	r, err := slow.JoinDuringPlay(p.game, p.options("slow"))
	must(t, err)
	must(t, r.Update())
	twins := slices.Collect(wolves.All(r))
	sent := 0
	for _, n := range p.updates(5*tick, twins...) { // all of which left before the server knew that it was in
		sent += n
	}
	wantAbout(t, "updates in 5 ticks", sent, 5*400/25, 32)

	p.Run(2 * time.Second)
	wantAbout(t, "updates of one wolf in 5 s, once it has had time to set a view", p.updates(5*time.Second, twins[0])[0], 5, 1)
}

// storm has so many members dial in one instant while frames go on, and returns how their joins ended.
func (s *scene) storm(joiners int) (errs []error) {
	if joiners == 0 {
		return nil
	}
	m := s.lab.NewMember()
	m.Meanwhile = func() { errs = s.storm(joiners - 1) }
	_, err := m.JoinDuringPlay(s.game, s.options(""))
	return append(errs, err)
}

func TestAStormOfJoinsIsLetInByTurns(t *testing.T) {
	const joiners = 150
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})
	ada, bo := s.pair()
	wolf := spawn(t, wolves, ada, Wolf{Pos: at(100, 100)})
	s.Settle()
	s.walk(wolf, eastward(at(100, 100), 5))
	twin, mostAtOnce, known := seen(t, wolves, bo, wolf), 0, 2
	s.OnFrame(func() {
		if behind := distance(twin.Value().Pos, wolf.Value().Pos); behind > 1.5 {
			t.Fatalf("the wolf is %.2f units behind, which is over three ticks' walk", behind)
		}
		mostAtOnce, known = max(mostAtOnce, len(bo.Members())-known), len(bo.Members())
	})

	began := s.lab.Now()
	must(t, errors.Join(s.storm(joiners)...))
	if took := s.lab.Now() - began; took > 2*time.Second {
		t.Errorf("the joins took %v", took)
	}
	s.Run(3 * tick)
	want(t, "members", known, 2+joiners)
	if mostAtOnce > 64 {
		t.Errorf("%d members were seated in one tick", mostAtOnce)
	}
}

func TestAStormTakesJustTheSeatsThatThereAre(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})
	s.settings.Seats = 70
	refused := slices.DeleteFunc(s.storm(160), func(err error) bool { return err == nil })
	want(t, "joins refused", len(refused), 90)
	for _, err := range refused {
		wantError(t, err, warren.ErrRoomFull, "70 seats")
	}
}
