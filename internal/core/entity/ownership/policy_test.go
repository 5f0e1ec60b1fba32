package ownership

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func view(x, y, size float64) wire.Rect {
	return wire.Rect{MinX: x, MinY: y, MaxX: x, MaxY: y}.Grow(size / 2)
}

func TestNearestFindsWhatAScanFinds(t *testing.T) {
	// Whole numbers make ties, and members in one column.
	at := rapid.OneOf(rapid.Float64Range(-100, 100), rapid.Map(rapid.IntRange(-3, 3), func(n int) float64 { return float64(10 * n) }))
	var c Crowd
	rapid.Check(t, func(t *rapid.T) {
		c.Reset(0)
		views := map[wire.MemberID]wire.Rect{}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				id := wire.MemberID(len(views) + 1)
				views[id] = view(at.Draw(t, "x"), at.Draw(t, "y"), rapid.Float64Range(0, 80).Draw(t, "size"))
				c.Add(Candidate{ID: id, Active: true, View: views[id], Looks: true})
			},
			"": func(t *rapid.T) {
				x, y := at.Draw(t, "x"), at.Draw(t, "y")
				distance := func(id wire.MemberID) float64 {
					if _, ok := views[id]; !ok {
						return math.Inf(1)
					}
					cx, cy := views[id].Centre()
					return math.Hypot(cx-x, cy-y)
				}
				least := math.Inf(1)
				for id := range views {
					least = min(least, distance(id))
				}
				// The first and last have no view.
				for owner := range wire.MemberID(len(views) + 2) {
					got, keeps := c.nearest(Subject{X: x, Y: y}, owner), least >= distance(owner)-views[owner].Size()*marginShare
					if keeps && got != owner || !keeps && distance(got) != least {
						t.Fatalf("it goes from %d at %v to %d at %v; the nearest is at %v", owner, distance(owner), got, distance(got), least)
					}
					if again := c.nearest(Subject{X: x, Y: y}, got); again != got {
						t.Fatalf("it goes from %d to %d, and on to %d", owner, got, again)
					}
				}
			},
		})
	})
}

func TestPlayersSideBySideDoNotTradeAMonster(t *testing.T) {
	const ada, bo = 1, 2
	var c Crowd
	c.Reset(ada)
	c.Add(Candidate{ID: ada, Active: true, View: view(-10, 0, 40), Looks: true}) // a margin of 8
	c.Add(Candidate{ID: bo, Active: true, View: view(10, 0, 40), Looks: true})
	owner := wire.MemberID(ada)
	for _, step := range []struct {
		x    float64
		want wire.MemberID
	}{{1, ada}, {-1, ada}, {4, ada}, {4.1, bo}, {0, bo}, {-4, bo}, {-4.1, ada}} {
		if owner = c.nearest(Subject{X: step.x, Y: 0}, owner); owner != step.want {
			t.Fatalf("at %v the owner is %d, want %d", step.x, owner, step.want)
		}
	}
}

func TestBatchesFallTwiceASecondOrEveryTick(t *testing.T) {
	for rate := 1; rate <= wire.MaxRate; rate++ {
		batches := 0
		for tick := range wire.Tick(10 * rate) {
			if Due(wire.Settings{Rate: rate}, tick+1, tick+2) {
				batches++
			}
		}
		if want := 10 * min(rate, 2); batches < want-1 || batches > want+1 {
			t.Errorf("%d batches in 10 s at %d ticks a second", batches, rate)
		}
	}
}

func TestThePolicy(t *testing.T) {
	const nobody, master, near, blind, lost = 0, 1, 2, 3, 4
	var c Crowd
	c.Reset(master)
	c.Add(Candidate{ID: lost, View: view(0, 0, 10), Looks: true})
	c.Add(Candidate{ID: blind, Active: true})
	c.Add(Candidate{ID: master, Active: true, View: view(90, 0, 10), Looks: true})
	c.Add(Candidate{ID: near, Active: true, View: view(5, 0, 10), Looks: true})
	monster, follower, boss := Subject{Control: schema.Nearest, Located: true}, Subject{Control: schema.Nearest}, Subject{Control: schema.ZoneMaster}
	for name, r := range map[string]struct {
		Subject
		owner, holder, want wire.MemberID
	}{
		"a monster goes to the nearest who is active": {monster, blind, nobody, near},
		"a holder comes first":                        {monster, near, blind, blind},
		"unless it is lost":                           {monster, master, lost, near},
		"a follower keeps its owner":                  {follower, blind, nobody, blind},
		"and with none is the master's":               {follower, nobody, nobody, master},
		"a boss is the master's":                      {boss, near, nobody, master},
	} {
		if got := c.Choose(r.Subject, r.owner, r.holder); got != r.want {
			t.Errorf("%s: member %d, want %d", name, got, r.want)
		}
	}
	c.Reset(nobody)
	if got := c.Choose(boss, nobody, nobody); got != nobody {
		t.Errorf("in an empty zone: member %d", got)
	}
	c.Add(Candidate{ID: lost})
	if got := c.Choose(boss, nobody, nobody); got != lost {
		t.Errorf("with only a lost member there: member %d", got)
	}
}
