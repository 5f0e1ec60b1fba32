package world

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
)

func at(k *schema.Kind, x float64) schema.Part {
	motion := k.New().Motion
	k.Round([]float64{x, 0}, motion.Codes)
	return motion
}

func hurt(k *schema.Kind, moment time.Duration, hp uint64) State {
	s := State{At: moment, State: k.New().State}
	s.State.Codes[0] = hp
	return s
}

func TestTheFirstKeyAndTheLastAreKept(t *testing.T) {
	var z Zone
	kind := rat(t)
	e := z.Spawn(Identity{Kind: kind}, hurt(kind, 0, 0), Mark{}, at(kind, 0))
	for x, moment := range []time.Duration{10, 20, 30, 40, 50, 60, 70, 80, 90, 90} {
		z.Key(e, Key{At: moment, Motion: at(kind, float64(x))})
	}
	var moments []time.Duration
	for _, k := range e.Recent.Keys {
		moments = append(moments, k.At)
	}
	if x, _ := e.Place(); !slices.Equal(moments, []time.Duration{10, 30, 40, 50, 60, 70, 80, 90}) || x != 9 || !e.KeyedSince(e.Version-1) {
		t.Errorf("the keys are at %v, and the rat at %v", moments, x)
	}
}

func TestASpawnsPlaceAndStateOutliveTheChangesOfItsTick(t *testing.T) {
	var z Zone
	kind := rat(t)
	e := z.Spawn(Identity{Kind: kind}, hurt(kind, 10, 1), Mark{}, at(kind, 5))
	z.SetState(e, hurt(kind, 20, 2))
	z.SetState(e, hurt(kind, 30, 3))
	z.Move(e, Mark{Tick: 1}, at(kind, 6))
	z.EndTick()

	r := e.Recent
	if r.Born != 10 || len(r.Keys) != 1 || r.Keys[0].At != 10 || !r.Keys[0].Motion.Equal(at(kind, 5)) {
		t.Errorf("it was born at %v, with the keys %v", r.Born, r.Keys)
	}
	if len(r.States) != 1 || r.States[0].At != 10 || r.States[0].State.Codes[0] != 1 {
		t.Errorf("its earlier states are %v, want only the spawn's", r.States)
	}
	z.ForgetRecent(0, nil)
	var forgot *Entity
	if z.ForgetRecent(recentFor, func(e *Entity) { forgot = e }); e.Recent != nil || len(z.recent) != 0 || forgot != e {
		t.Errorf("a second later it still has %+v", e.Recent)
	}
}

func TestAKeyIsTheLatestMotionUntilASampleFollows(t *testing.T) {
	var z Zone
	kind := rat(t)
	e := z.Spawn(Identity{Kind: kind}, hurt(kind, 0, 0), Mark{Tick: 3}, at(kind, 0))
	z.Key(e, Key{At: 10, Tick: 3, Jumps: 1, Motion: at(kind, 9)})
	for i := range time.Duration(5) {
		z.ForgetRecent(i*recentFor, nil)
	}
	if mark, motion := e.Latest(); mark != (Mark{Tick: 4, Rest: true, Jumps: 1}) || !motion.Equal(at(kind, 9)) {
		t.Errorf("the latest motion is %+v at %v, want the key's", mark, motion)
	}
	z.Move(e, Mark{Tick: 4, Jumps: 1}, at(kind, 10))
	z.ForgetRecent(6*recentFor, nil)
	if _, motion := e.Latest(); !motion.Equal(at(kind, 10)) || e.Recent != nil {
		t.Errorf("after a sample the latest motion is %v, and it has %+v", motion, e.Recent)
	}
}

func TestEachOwnersChangesAreBeforeItsPlaceInTheJournal(t *testing.T) {
	var z Zone
	kind := rat(t)
	e := z.Spawn(Identity{Kind: kind, Owner: 1}, hurt(kind, 0, 0), Mark{}, at(kind, 0))
	z.Spawn(Identity{Kind: kind, Owner: 2}, hurt(kind, 0, 0), Mark{}, at(kind, 0))
	if z.ChangedBy(1) != 1 || z.ChangedBy(2) != 2 || z.ChangedBy(3) != 0 {
		t.Errorf("three members have changed it by %d, %d and %d", z.ChangedBy(1), z.ChangedBy(2), z.ChangedBy(3))
	}
	z.EndTick()
	z.SetState(e, hurt(kind, 0, 1))
	for range 1024 {
		z.EndTick()
	}
	if z.ChangedBy(1) != 3 || len(z.changedBy) != 0 {
		t.Errorf("much later the first has changed it by %d, and %d owners are remembered", z.ChangedBy(1), len(z.changedBy))
	}
}
