package warren

import (
	"fmt"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/schema"
)

// A trial is all that one run of a step has done. A test's network compares two of each of a driver's steps.
type trial struct {
	rehearsal bool // it is a replay that spawns and despawns nothing
	value     schema.Value
	spawns    []spawned
	ends      bool
}

type spawned struct {
	kind  *schema.Kind
	value schema.Value
}

// spawn notes one, unless t is nil, and reports whether it is to be made.
func (t *trial) spawn(k *schema.Kind, v *schema.Value) bool {
	if t == nil {
		return true
	}
	s := spawned{kind: k}
	s.value.CopyFrom(v)
	t.spawns = append(t.spawns, s)
	return !t.rehearsal
}

// despawn is likewise.
func (t *trial) despawn() bool {
	if t == nil {
		return true
	}
	t.ends = true
	return !t.rehearsal
}

// differences calls f for each thing that two trials of a kind's step have done differently.
func (t *trial) differences(k *schema.Kind, other *trial, f func(what string, a, b any)) {
	k.Differences(&t.value, &other.value, f)
	if t.ends != other.ends {
		f("whether it despawns", t.ends, other.ends)
	}
	if len(t.spawns) != len(other.spawns) {
		f("the number of spawns", len(t.spawns), len(other.spawns))
		return
	}
	for i, a := range t.spawns {
		if b := other.spawns[i]; a.kind != b.kind {
			f("a spawn's kind", a.kind.Name, b.kind.Name)
		} else {
			a.kind.Differences(&a.value, &b.value, f)
		}
	}
}

// audit is call for a driver's first run of a step. An owner's run may do more than any other, so one that drives rehearses twice.
func (in *kindInRoom[T]) audit(due *client.Step) error {
	first, second := &in.steps.trials[0], &in.steps.trials[1]
	firstErr, err := in.try(due, first, true), in.try(due, second, due.Final)
	if firstErr == nil && err == nil {
		first.differences(in.kind, second, func(what string, a, b any) {
			in.room.core.Audit()(fmt.Errorf("the step function of %s has given two results for one input: in step %d, %s is %v and then %v. "+
				"Keep all that it depends on in the entity, and seed its rolls with Step.Number", in.name, due.Number, what, a, b))
		})
	}
	if due.Final {
		return in.call(due, false, &in.steps.result)
	}
	in.steps.result.CopyFrom(&second.value)
	return err
}

func (in *kindInRoom[T]) try(due *client.Step, t *trial, rehearsal bool) error {
	t.value.CopyFrom(due.Value) // for its size
	t.rehearsal, t.spawns, t.ends, in.room.trial = rehearsal, t.spawns[:0], false, t
	defer func() { in.room.trial = nil }()
	return in.call(due, rehearsal, &t.value)
}
