package csharp_test

import (
	"bytes"
	"os/exec"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/sdk/internal/twin"
	"github.com/warren/warren/server"
)

var modes = map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub}

func TestWithAGoMember(t *testing.T) {
	underEach(t, runtimes[:2], func(t *testing.T, runtime string) {
		for mode := range modes {
			t.Run(mode, func(t *testing.T) {
				t.Parallel()
				url := startServer(t, server.Config{})
				playWith(t, story(t, runtime, url, "WithGo", "twins", mode), url, mode)
			})
		}
	})
}

// A table is a Go member, and the other half of tests/WithGo.cs.
type table struct {
	*testing.T
	url   string
	room  *warren.Room
	other <-chan error
	heard map[string]cue
	frame func()
}

func playWith(t *testing.T, other *exec.Cmd, url, mode string) {
	tb := &table{T: t, url: url, heard: map[string]cue{}, frame: func() {}}
	tb.join(warren.JoinOptions{Settings: warren.Settings{Mode: modes[mode]}, Token: &sample.Chest})
	tb.other = start(other, nil)
	tb.agreeOnFields()
	tb.shareAMatch()
	tb.loseTheWolves()
	check(t, <-tb.other)
}

func (tb *table) join(o warren.JoinOptions) {
	o.Room = "twins"
	room, err := warren.Join(tb.Context(), tb.url, twins, o)
	check(tb, err)
	tb.Cleanup(client.Of(room).Abort)
	cues.On(room, func(m warren.Message[cue]) { tb.heard[m.Value.Word] = m.Value })
	tb.room = room
}

// until plays frames. The C# member gives up if it waits too long, which ends this too.
func (tb *table) until(done func() bool) {
	tb.Helper()
	for frames := time.Tick(10 * time.Millisecond); !done(); tb.frame() {
		select {
		case err := <-tb.other:
			tb.Fatalf("another member has ended too soon: %v", err)
		case <-frames:
			check(tb, tb.room.Update())
		}
	}
}

func (tb *table) hear(word string) cue {
	tb.Helper()
	tb.until(func() bool { return tb.heard[word].Word != "" })
	return tb.heard[word]
}

func (tb *table) agreeOnFields() {
	got := map[string]any{}
	parcels.On(tb.room, func(m warren.Message[everything]) { got["an event"] = m.Value })
	shelves.OnChange(tb.room, func(index int, _, now everything) {
		if index == 2 {
			got["an object"] = now
		}
	})
	things.OnSpawn(tb.room, func(e *warren.Entity[everything]) {
		if !e.Mine() {
			got["an entity"] = e.Value()
		}
	})
	var whole, joinedWith twin.Chest
	hasWhole := false
	chests.On(tb.room, func(m warren.Message[twin.Chest]) { whole, hasWhole = m.Value, true })
	_, err := things.Spawn(tb.room, sample)
	check(tb, err)
	check(tb, tb.room.Commit(nil, shelves.Put(1, sample)))

	tb.until(func() bool { return len(got) == 3 && hasWhole })
	check(tb, tb.room.Members()[1].ReadToken(&joinedWith))
	for as, v := range got {
		if !reflect.DeepEqual(v, sample) {
			tb.Errorf("as %s, Go gets\n%+v, want\n%+v", as, v, sample)
		}
	}
	if !reflect.DeepEqual(whole, sample.Chest) || !reflect.DeepEqual(joinedWith, sample.Chest) {
		tb.Errorf("Go gets the tokens %+v and %+v, want %+v", whole, joinedWith, sample.Chest)
	}
	check(tb, parcels.Send(tb.room, warren.ToOthers(), sample))
	check(tb, chests.Send(tb.room, warren.ToOthers(), sample.Chest))
}

func (tb *table) shareAMatch() {
	b, snapshots := &brew{dice: fixed.NewRand(7)}, map[uint64][]byte{}
	b.stepped = func(turn uint64) { snapshots[turn], _ = bitpack.Marshal(b) }
	match, err := war.Start(tb.room, b)
	check(tb, err)
	match.OnDesync(func(d orders.Desync) { tb.Errorf("the hashes of turn %d differ", d.Turn) })
	tb.until(func() bool { return b.marches == 3 })
	for i := range 3 {
		check(tb, marches.Issue(match, march{orders.Units{match.NewID()}, fixed.Polar(fixed.Int(50), fixed.Int(i))}))
	}

	theirs := tb.hear("snapshot")
	tb.until(func() bool { return match.Turn() >= theirs.Turn })
	if ours := snapshots[theirs.Turn]; b.marches != 6 || !bytes.Equal(theirs.Snapshot, ours) {
		tb.Errorf("after turn %d and %d orders, C# has %x and Go has %x", theirs.Turn, b.marches, theirs.Snapshot, ours)
	}
	check(tb, cues.Send(tb.room, warren.ToOthers(), cue{"snapshot", theirs.Turn, snapshots[theirs.Turn]}))
}

// loseTheWolves crashes their owner, and has a newcomer see what the C# member has done to them.
func (tb *table) loseTheWolves() {
	for hp := 42; hp >= 40; hp-- {
		e, err := wolves.Spawn(tb.room, wolf{HP: hp, Plan: 9})
		check(tb, err)
		tb.frame = func() {
			v := e.Value()
			v.Pos.X, v.Ears[1] = v.Pos.X+0.02, v.Ears[1]+0.01
			check(tb, e.Set(v))
		}
	}
	tb.hear("crash")
	tb.frame = func() {}
	client.Of(tb.room).Abort()

	tb.join(warren.JoinOptions{})
	tb.until(func() bool {
		var left []int
		for e := range wolves.All(tb.room) {
			left = append(left, e.Value().HP)
		}
		slices.Sort(left)
		return slices.Equal(left, []int{10, 11, 12})
	})
	check(tb, cues.Send(tb.room, warren.ToOthers(), cue{Word: "farewell"}))
	check(tb, tb.room.Update())
}
