package stories_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/warren/warren"
)

// A dungeon crawler for four goblins. It has no code for catching up: it draws
// from its handlers, and plays an effect only for what is news.
type (
	crawlLevel struct {
		Seed    uint64
		Mission string `warren:"max=32"`
	}
	crawlCrate struct {
		Used  bool
		State uint8
	}
	crawlDoor    struct{ Open, Visited bool }
	crawlChamber struct{ Cleared bool }
	crawlStack   struct{ Top, Bottom warren.MemberID }
	crawlGear    struct{ Items []byte }
	crawlGoblin  struct {
		Pos  warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
		Dead bool
		XP   int
	}
)

var (
	crawl         = warren.NewGame("crawl")
	crawlLevels   = warren.DefineObjects[crawlLevel](crawl, "level", warren.ObjectOptions{MasterOnly: true})
	crawlCrates   = warren.DefineObjects[crawlCrate](crawl, "crate", warren.ObjectOptions{Reach: warren.PerZone})
	crawlDoors    = warren.DefineObjects[crawlDoor](crawl, "door", warren.ObjectOptions{Reach: warren.PerZone})
	crawlChambers = warren.DefineObjects[crawlChamber](crawl, "chamber", warren.ObjectOptions{Reach: warren.PerZone})
	crawlStacks   = warren.DefineObjects[crawlStack](crawl, "stack", warren.ObjectOptions{})
	crawlGears    = warren.DefineObjects[crawlGear](crawl, "gear", warren.ObjectOptions{Reach: warren.Private})
	crawlGoblins  = warren.DefineKind[crawlGoblin](crawl, "goblin", warren.KindOptions{Unscoped: true})
)

// A crawlScreen is what one process of the game shows.
type crawlScreen struct {
	shown   map[string]string
	effects []string
}

func crawlPlay(t *testing.T, r *warren.Room) *crawlScreen {
	screen := &crawlScreen{shown: map[string]string{}}
	show := func(what string, id, v any) { screen.shown[fmt.Sprint(what, " ", id)] = fmt.Sprint(v) }
	effect := func(name string) {
		if !r.CatchingUp() {
			screen.effects = append(screen.effects, name)
		}
	}
	crawlLevels.OnChange(r, func(i int, _, now crawlLevel) { show("level", i, now) })
	crawlCrates.OnChange(r, func(i int, _, now crawlCrate) {
		want(t, "the level is built before its crates", screen.shown["level 0"] != "", true)
		show("crate", i, now)
		effect("splinters")
	})
	crawlDoors.OnChange(r, func(i int, _, now crawlDoor) { show("door", i, now); effect("creak") })
	crawlChambers.OnChange(r, func(i int, _, now crawlChamber) { show("chamber", i, now) })
	crawlStacks.OnChange(r, func(i int, _, now crawlStack) { show("stack", i, now) })
	crawlGears.OnChange(r, func(i int, _, now crawlGear) { show("gear", i, now) })
	r.OnMember(func(m warren.Member, _ warren.Presence) { show("disconnected", m.Name, m.Away) })
	goblin := func(e *warren.Entity[crawlGoblin], old crawlGoblin) {
		if show("goblin", e.Owner(), e.Value()); e.Value().XP/100 > old.XP/100 {
			effect("level up")
		}
	}
	crawlGoblins.OnSpawn(r, func(e *warren.Entity[crawlGoblin]) { goblin(e, crawlGoblin{}) })
	crawlGoblins.OnChange(r, goblin)
	return screen
}

func (c *crawlScreen) shows(t *testing.T, wanted map[string]string) {
	t.Helper()
	for what, v := range wanted {
		want(t, what, c.shown[what], v)
	}
	want(t, "things on the screen", len(c.shown), len(wanted))
}

func TestARejoiningProcessGetsTheWholeGameWithNoCatchUpCode(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		s.game = crawl
		ada, bo, cy := s.trio()
		di := s.join("di")
		goblins := map[*warren.Room]*warren.Entity[crawlGoblin]{}
		for i, r := range []*warren.Room{ada, bo, cy, di} {
			goblins[r] = spawn(t, crawlGoblins, r, crawlGoblin{Pos: at(float64(i), 9), XP: 150 * i})
		}
		s.apply(ada, crawlLevels.Put(0, crawlLevel{1<<63 + 5, "no healing"}), crawlGears.Put(0, crawlGear{[]byte{9}}))
		s.apply(bo, crawlGears.Put(0, crawlGear{[]byte{3, 14}}), crawlDoors.Put(1, crawlDoor{true, true}))
		ticket := bo.Ticket()
		s.Crash(bo)

		// The others play on, and di drops out too.
		wanted := map[string]string{
			"level 0": "{9223372036854775813 no healing}", "gear 0": "{[3 14]}", "stack 0": "{3 1}",
			"door 1": "{false true}", "door 2": "{true true}", "chamber 7": "{true}",
			"goblin 1": "{{0 9} false 420}", "goblin 2": "{{1 9} false 150}", "goblin 3": "{{2 9} false 300}", "goblin 4": "{{3 9} true 450}",
			"disconnected ada": "false", "disconnected bo": "false", "disconnected cy": "false", "disconnected di": "true",
		}
		for i := 0; i < 5000; i += 3 {
			commit(t, cy, crawlCrates.Put(i, crawlCrate{true, uint8(i % 4)}))
			wanted[fmt.Sprint("crate ", i)] = fmt.Sprintf("{true %d}", i%4)
		}
		change(t, goblins[ada], func(g *crawlGoblin) { g.XP = 420 })
		change(t, goblins[di], func(g *crawlGoblin) { g.Dead = true })
		s.apply(cy, crawlDoors.Put(1, crawlDoor{false, true}), crawlDoors.Put(2, crawlDoor{true, true}),
			crawlChambers.Put(7, crawlChamber{true}), crawlStacks.Put(0, crawlStack{cy.Me(), ada.Me()}))
		s.Crash(di)
		s.Settle()

		comeBack := func() *crawlScreen {
			t.Helper()
			bo = s.rejoin("bo", ticket)
			screen := crawlPlay(t, bo)
			s.Run(frame)
			first := maps.Clone(screen.shown)
			s.Settle()
			screen.shows(t, wanted)
			screen.shows(t, first)
			wantList(t, "effects", screen.effects)
			want(t, "bo's own goblins", count(crawlGoblins.Owned(bo)), 1)
			return screen
		}
		screen := comeBack()
		change(t, goblins[ada], func(g *crawlGoblin) { g.XP = 500 })
		s.Settle()
		wantList(t, "effects of what is news", screen.effects, "level up")
		wanted["goblin 1"] = "{{0 9} false 500}"

		s.Run(2 * time.Second)
		s.Crash(bo)
		restart := s.StopServer()
		s.Run(5 * time.Second)
		restart()
		comeBack()
	})
}
