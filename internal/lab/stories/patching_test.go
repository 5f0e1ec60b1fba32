package stories_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// A patch is two builds of a game with a private pack.
type patch struct {
	before, after *warren.Game
	oldPacks      *warren.Objects[firstPack]
	packs         *warren.Objects[secondPack]
	oldWolves     *warren.Kind[Wolf]
}

func newPatch() (p patch) {
	p.before, p.oldPacks = release[firstPack](warren.ObjectOptions{Reach: warren.Private})
	p.after, p.packs = release[secondPack](warren.ObjectOptions{Reach: warren.Private})
	p.oldWolves = warren.DefineKind[Wolf](p.before, "wolf", warren.KindOptions{})
	return p
}

func withSlowStore(t *testing.T, story func(*testing.T, *scene, patch)) {
	inEveryShapeWith(t, virtual.Options{Conditions: wired, StoreLag: 200 * ms}, func(t *testing.T, s *scene) {
		p := newPatch()
		s.game = p.before
		story(t, s, p)
	})
}

func TestAPlayerWhoCrashesAndPatchesIsLetBackIn(t *testing.T) {
	for name, meanwhile := range map[string]func(*scene){
		"at once":         func(*scene) {},
		"in a minute":     func(s *scene) { s.Run(time.Minute) },
		"after a restart": func(s *scene) { s.StopServer()() },
	} {
		t.Run(name, func(t *testing.T) {
			withSlowStore(t, func(t *testing.T, s *scene, p patch) {
				old := s.join("ada")
				spawn(t, p.oldWolves, old, Wolf{HP: 1})
				s.apply(old, p.oldPacks.Put(0, firstPack{Gold: 50}))
				s.Crash(old)
				meanwhile(s)

				s.game = p.after
				ada := s.rejoin("ada", old.Ticket())
				want(t, "ada's ID", ada.Me(), old.Me())
				s.apply(ada, p.packs.Change(0, func(v *secondPack) error { v.Arrows = 3; return nil }))
				s.Crash(ada)
				s.StopServer()()
				wantDeeply(t, "the pack", p.packs.Get(s.rejoin("ada", old.Ticket()), 0), secondPack{Gold: 50, Arrows: 3})
			})
		})
	}
}

func TestOnlyOneOfAGroupThatIsOutOfReachMayChangeItsBuild(t *testing.T) {
	withSlowStore(t, func(t *testing.T, s *scene, p patch) {
		s.configure(byName)
		ada, bo := s.Join(p.before, s.as("ada")), s.Join(p.before, s.as("bo"))
		s.apply(bo, p.oldPacks.Put(0, firstPack{Gold: 7}))
		s.Crash(ada)
		s.Run(10 * time.Second)
		_, err := s.TryJoin(p.after, s.as("ada"))
		wantError(t, err, warren.ErrSchema, "another version")

		heal := s.unplug(bo)
		s.Run(10 * time.Second)
		_, err = s.TryJoin(p.after, s.as("eve"))
		wantError(t, err, warren.ErrSchema, "another version")
		want(t, "ada's ID", s.Join(p.after, s.as("ada")).Me(), ada.Me())
		heal()
		s.Run(10 * time.Second)
		wantError(t, bo.Update(), warren.ErrClosed, "another version")
		want(t, "bo's gold", p.packs.Get(s.Join(p.after, s.as("bo")), 0).Gold, 7)
	})
}

func TestALoneSeatYieldsToAnyBuildOnceItIsAway(t *testing.T) {
	withSlowStore(t, func(t *testing.T, s *scene, p patch) {
		old := s.join("ada")
		_, err := s.TryJoin(p.after, s.options("ada"))
		wantError(t, err, warren.ErrSchema)
		s.Crash(old)
		s.Run(time.Minute)
		wantList(t, "members", roster(s.Join(p.after, s.options("ada"))), "ada in 0")
	})
}

func TestAVisitorOnlyLengthensKeep(t *testing.T) {
	const minute, hour = time.Minute, time.Hour
	for _, c := range []struct {
		patched, existing   bool
		first, second, kept time.Duration
	}{
		{true, true, minute, hour, hour}, {true, true, hour, minute, hour}, {true, true, minute, 0, 0}, {true, true, 0, minute, 0},
		{false, true, minute, hour, hour}, {false, false, hour, minute, hour}, {false, false, minute, 0, 0}, {false, true, minute, 0, minute},
	} {
		s, p := newScene(t, warren.Hub, virtual.Options{Conditions: wired}), newPatch()
		if !c.patched {
			p.before = p.after
		}
		s.settings.Keep = c.first
		s.storedOnceEmpty(s.Join(p.before, s.options("mod")))
		s.settings.Keep = c.second
		o := s.options("ada")
		o.Existing = c.existing
		ada := s.Join(p.after, o)
		s.apply(ada, p.packs.Put(0, secondPack{Gold: 1}))
		s.storedOnceEmpty(ada)
		want(t, fmt.Sprintf("with %+v, how long it is kept", c), s.keptFor("saga/friday"), c.kept)
	}
}
