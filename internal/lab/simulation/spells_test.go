package simulation

import (
	"math"
	"slices"
	"testing"
	"time"
)

// forever is a time that never comes, and that can still be added to.
const forever = time.Duration(math.MaxInt64 / 2)

// spells are the stretches of time in which something was so, oldest first.
// Every excuse is a question to one of them, which is how it gets its end.
type spells []spell

type spell struct{ from, to time.Duration }

// set says whether it is so from now on.
func (s *spells) set(now time.Duration, on bool) {
	switch {
	case on && !s.on():
		*s = append(*s, spell{now, forever})
	case !on && s.on():
		(*s)[len(*s)-1].to = now
	}
}

func (s spells) on() bool { return len(s) > 0 && s[len(s)-1].to == forever }

// began is the start of the spell that is on, or forever.
func (s spells) began() time.Duration {
	if !s.on() {
		return forever
	}
	return s[len(s)-1].from
}

// during reports whether it was so at any moment between two times.
func (s spells) during(from, to time.Duration) bool {
	for _, one := range slices.Backward(s) {
		if one.from <= to {
			return one.to >= from
		}
	}
	return false
}

func (s spells) since(t time.Duration) bool { return s.during(t, forever) }

// clearFor returns when a stretch of length d that no spell touches has first
// passed after a time. That may be in the future, or forever.
func clearFor(d, after time.Duration, all ...spells) time.Duration {
	for moved := true; moved && after < forever; {
		moved = false
		for _, s := range all {
			for _, one := range s {
				if one.from < after+d && one.to > after {
					after, moved = one.to, true
				}
			}
		}
	}
	return min(after+d, forever)
}

func TestSpellsEnd(t *testing.T) {
	var a, b spells
	a.set(10, true)
	a.set(12, true)
	a.set(20, false)
	b.set(23, true)
	b.set(30, false)
	if a.during(0, 9) || !a.during(0, 10) || !a.during(15, 16) || a.since(21) {
		t.Errorf("%v is so at the wrong times", a)
	}
	if early, late := clearFor(5, 2, a, b), clearFor(5, 8, b, a); early != 7 || late != 35 {
		t.Errorf("5 are clear at %d and at %d, want 7 and 35", early, late)
	}
	if b.set(33, true); clearFor(5, 8, a, b) != forever {
		t.Errorf("%v ends, though its last spell is on", b)
	}
}
