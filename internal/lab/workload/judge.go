package workload

import (
	"cmp"
	"encoding/gob"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"
)

// Judge makes a run's check from the journals of all its parts, in the order
// of their indexes. Diverged means something only if all had stopped writing.
func (w World) Judge(journals []io.Reader) (Check, error) {
	var kinds [2]replicas
	members := w.populate(&kinds[0], &kinds[1], rand.New(rand.NewPCG(0, 0))) // only who owns what matters here
	if len(journals) != len(members) {
		return Check{}, fmt.Errorf("there are %d journals for %d members", len(journals), len(members))
	}
	show := func(p *player, l look) {
		p.view, kinds[0].seen, kinds[1].seen = l.View, l.Seen[0], l.Seen[1]
	}

	// Everything happens again, in one order, as if in one process.
	type step struct {
		at time.Duration
		do func()
	}
	var (
		check Check
		steps []step
		ends  []look
	)
	for i, p := range members {
		var j journal
		if err := gob.NewDecoder(journals[i]).Decode(&j); err != nil {
			return Check{}, fmt.Errorf("journal %d: %w", i, err)
		}
		if len(j.Owned) != len(p.owned) {
			return Check{}, fmt.Errorf("journal %d owns %d entities, where that member has %d", i, len(j.Owned), len(p.owned))
		}
		for _, f := range j.Frames {
			steps = append(steps, step{f.At, func() {
				for n, a := range p.owned {
					a.spawned(j.Owned[n], f.At, f.Bodies[n])
				}
			}})
		}
		for _, l := range j.Looks {
			steps = append(steps, step{l.Done, func() {
				show(p, l)
				p.sample(nil, l.At, &check)
			}})
		}
		ends = append(ends, j.End)
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	for _, s := range steps {
		s.do()
	}

	for i, p := range members {
		show(p, ends[i])
		err := p.difference(nil)
		for compared := 0; err != nil && p.settled > compared; err = p.difference(nil) {
			compared = p.settled // it goes a batch at a time
		}
		if err != nil && check.Diverged == "" {
			check.Diverged = fmt.Sprintf("member %d %v", i, err)
		}
	}
	return check, nil
}
