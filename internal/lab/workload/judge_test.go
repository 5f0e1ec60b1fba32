package workload

import (
	"bytes"
	"encoding/gob"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
)

// journals has two players walk for ten ticks, and see each other so many ticks late.
func journals(t *testing.T, late, lateAtEnd int) (all []io.Reader) {
	t.Helper()
	at := func(n int) body { return body{Pos: warren.Vec2{X: float64(n)}, HP: n} }
	seen := func(now, n int) look {
		when := time.Duration(now)*tick + 1
		return look{At: when, Done: when, Seen: [2]map[warren.EntityID]body{{1: at(n), 2: at(n)}}}
	}
	for id := range warren.EntityID(2) {
		j := journal{Owned: []warren.EntityID{id + 1}, Looks: []look{seen(8, 8-late)}, End: seen(20, 10-lateAtEnd)}
		for n := range 11 {
			j.Frames = append(j.Frames, frame{time.Duration(n) * tick, []body{at(n)}})
		}
		var b bytes.Buffer
		if err := gob.NewEncoder(&b).Encode(j); err != nil {
			t.Fatal(err)
		}
		all = append(all, &b)
	}
	return all
}

func TestJournalsAreJudgedAsARunIs(t *testing.T) {
	w := World{Players: 2, Size: usualWorld, Unscoped: true}
	for _, c := range []struct {
		late, lateAtEnd int
		want            string
	}{{2, 0, ""}, {4, 0, "motion in view"}, {-1, 0, "motion in view"}, {0, 1, "after writes stopped"}} {
		check, err := w.Judge(journals(t, c.late, c.lateAtEnd))
		if err != nil {
			t.Fatal(err)
		}
		if err := check.Err(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
