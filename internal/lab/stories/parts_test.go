package stories_test

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// The game of the stories about changing a part of something large.
type (
	Plot struct {
		Crop int `warren:"min=0,max=6"`
		Sign string
	}
	Farm struct {
		Soil  [4096]uint8
		Plots []Plot
		Log   string
	}
)

var (
	valley = warren.NewGame("valley")
	farms  = warren.DefineKind[Farm](valley, "farm", warren.KindOptions{})
	deeds  = warren.DefineObjects[Farm](valley, "deed", warren.ObjectOptions{})
	fields = warren.DefineObjects[Farm](valley, "field", warren.ObjectOptions{Reach: warren.PerZone})
)

func newFarm() Farm {
	f := Farm{Soil: [4096]uint8(noise(4096))}
	for i, b := range noise(600) {
		f.Plots, f.Log = append(f.Plots, Plot{int(b % 7), string(rune('a' + b%26))}), f.Log+string(rune('a'+(int(b)+i)%26))
	}
	return f
}

func (f *Farm) till(day int) {
	switch f.Plots = slices.Clone(f.Plots); day % 4 {
	case 0:
		f.Soil[day*997%4096]++
	case 1:
		f.Plots = slices.Insert(f.Plots, day*31%500, Plot{day % 7, "new"})
	case 2:
		f.Plots = slices.Delete(f.Plots, day*17%500, day*17%500+1)
	default:
		f.Log = f.Log[4:] + "rain"
	}
}

func (f Farm) equal(g Farm) bool {
	return f.Soil == g.Soil && f.Log == g.Log && slices.Equal(f.Plots, g.Plots)
}

func traffic(r *warren.Room) (in, out int) {
	stats := r.Stats()
	in, out = int(stats.Server.BytesIn), int(stats.Server.BytesOut)
	for _, p := range stats.Peers {
		in, out = in+int(p.BytesIn), out+int(p.BytesOut)
	}
	return in, out
}

func TestAChangeToAPartCostsThatPart(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.game = valley
		ada, bo := s.pair()
		farm := spawn(t, farms, ada, newFarm())
		must(t, s.attempt(ada, deeds.Put(0, newFarm())))
		for way, till := range map[string]func(day int){
			"Set": func(day int) { change(t, farm, func(f *Farm) { f.till(day) }) },
			"Change": func(day int) {
				commit(t, ada, deeds.Change(0, func(f *Farm) error { f.till(day); return nil }))
			},
			"Put": func(day int) {
				f := deeds.Get(ada, 0)
				f.till(day)
				commit(t, ada, deeds.Put(0, f))
			},
		} {
			_, up := traffic(ada)
			down, _ := traffic(bo)
			for day := range 20 {
				till(day)
				s.Run(200 * time.Millisecond)
			}
			_, sent := traffic(ada)
			if got, _ := traffic(bo); (sent-up)/20 > 600 || (got-down)/20 > 600 {
				t.Errorf("%s: a change to a farm of 6,000 bytes takes %d up and %d down, with all headers and acks", way, (sent-up)/20, (got-down)/20)
			}
		}
		s.Settle()
		want(t, "the entity is the same", seen(t, farms, bo, farm).Value().equal(farm.Value()), true)
		want(t, "the object is the same", deeds.Get(bo, 0).equal(deeds.Get(ada, 0)), true)
	})
}

func TestRacingChangesToALargeObjectAllCount(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: rough})
	s.game = valley
	ada, bo, cy := s.trio()
	wanted := newFarm()
	must(t, s.attempt(ada, deeds.Put(0, wanted), deeds.Put(1, wanted), fields.Put(0, wanted)))
	for day := range 30 {
		sow := func(f *Farm) error { f.Soil[day*100]++; return nil }
		copied := newFarm()
		copied.Soil[day]++
		for _, r := range []*warren.Room{ada, bo} {
			commit(t, r, deeds.Change(0, sow), deeds.Put(1, copied), deeds.Change(1, sow), fields.Change(0, sow))
			must(t, sow(&wanted))
		}
		if day%5 == 0 {
			must(t, cy.Enter(warren.ZoneID(day/5%2^1)))
		}
		s.Run(70 * time.Millisecond)
	}
	s.Settle()
	for _, r := range []*warren.Room{ada, bo, cy, s.join("di")} {
		want(t, "every change is in the room's object", deeds.Get(r, 0).equal(wanted), true)
		want(t, "and in the zone's", fields.Get(r, 0).equal(wanted), true)
		want(t, "the last Put stands for everyone", deeds.Get(r, 1).equal(deeds.Get(ada, 1)), true)
	}
}
