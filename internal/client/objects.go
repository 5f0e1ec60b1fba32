package client

import (
	"iter"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// An objectStep is a change of an object to announce.
type objectStep struct {
	object.Key
	old, now   object.Value
	catchingUp bool
}

// objectAgenda holds the changes by where they come among an Update's announcements.
type objectAgenda struct {
	beforeEnter, afterEnter []objectStep
}

// Object returns an object's confirmed value.
func (r *Room) Object(k object.Key) object.Value { return r.objects.Get(k) }

// Objects ranges over those of a type that are not zero.
func (r *Room) Objects(t *schema.Object) iter.Seq2[int, object.Value] {
	return r.objects[t.Index].All()
}

// publishLetters applies what the stored stream has brought.
func (r *Room) publishLetters() {
	for i := range r.news.Letters {
		switch l := &r.news.Letters[i]; l.Type {
		case wire.MsgLoaded:
			r.load(l)
		case wire.MsgEdits:
			r.applyEdits(l)
			r.commits.applied(l.Number)
		case wire.MsgRewind:
			r.commits.rewind(l.Rewind)
		case wire.MsgMissed:
			r.commits.round = 0
			fallthrough
		default:
			r.turns = append(r.turns, l.Msg)
		}
	}
	r.news.Letters = emptied(r.news.Letters)
}

// stepsOf returns the list that a type's changes go on.
func (r *Room) stepsOf(t *schema.Object) *[]objectStep {
	if t.Reach == schema.PerZone && (r.entered || !r.updated) {
		return &r.afterEnter
	}
	return &r.beforeEnter
}

// replace gives a type all new objects, and lists the differences.
func (r *Room) replace(t *schema.Object, with *object.Shelf, steps *[]objectStep) {
	object.Diff(r.objects[t.Index], with, func(index int, old, now object.Value) {
		*steps = append(*steps, objectStep{object.Key{Type: t, Index: index}, old, now, true})
	})
	if r.objects[t.Index] = with; with == nil {
		delete(r.objects, t.Index)
	}
}

func (r *Room) load(l *member.Letter) {
	for _, t := range r.Schema.Objects {
		if t.Reach == schema.PerZone && !l.Elsewhere || t.Reach != schema.PerZone && l.Whole {
			r.replace(t, l.Shelves[t.Index], r.stepsOf(t))
		}
	}
}

// leaveObjects takes the old zone's objects out of the game's sight.
func (r *Room) leaveObjects() {
	r.beforeEnter, r.afterEnter = append(r.beforeEnter, r.afterEnter...), nil
	for _, t := range r.Schema.Objects {
		if t.Reach == schema.PerZone {
			r.replace(t, nil, &r.beforeEnter)
		}
	}
}

// applyEdits lists each object that a commit changes once, however often it is edited.
func (r *Room) applyEdits(l *member.Letter) {
	var touched []objectStep
	seen := map[object.Key]bool{}
	touch := func(k object.Key, old object.Value) {
		if !seen[k] {
			seen[k], touched = true, append(touched, objectStep{Key: k, old: old, catchingUp: l.CatchingUp})
		}
	}
	for _, e := range l.Edits {
		switch {
		case e.Type.Reach == schema.PerZone && l.Elsewhere:
		case e.Index == object.Every:
			for index, old := range r.Objects(e.Type) {
				touch(object.Key{Type: e.Type, Index: index}, old)
			}
			delete(r.objects, e.Type.Index)
		default:
			touch(e.Key, r.objects.Set(e))
		}
	}
	for _, s := range touched {
		if s.now = r.Object(s.Key); s.now != s.old {
			steps := r.stepsOf(s.Type)
			*steps = append(*steps, s)
		}
	}
}

func (r *Room) announceObjects(l Listener, steps []objectStep) {
	for _, s := range steps {
		if r.catchingUp = s.catchingUp || !r.updated; r.due() && !r.left {
			l.Object(s.Key, s.old, s.now)
		}
	}
}
