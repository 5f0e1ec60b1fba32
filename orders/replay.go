package orders

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/turn"
	"github.com/warren/warren/internal/core/room/turn/recording"
)

// After a hash that differs, a replay looks this far for a repair. A member
// that goes unrepaired for longer has been sent a newer snapshot anyway.
const (
	lookFrames = 20_000
	lookBytes  = 32 << 20
)

// Replay reads a recording into sim and runs it as fast as the caller takes its
// turns, yielding each after it has run. It needs no room. Like Join, it ends the game's definitions.
//
// Numbers rise, and skip where the recording member jumped ahead. An error is the
// last item. It is ErrSchema for a recording of other rules, and [io.ErrUnexpectedEOF]
// for a truncated one. It is also an error if sim's hash is not the one recorded,
// unless the recording member was itself wrong and was repaired.
func (r *Rules[S]) Replay(from io.Reader, sim S) iter.Seq2[Turn, error] {
	return func(yield func(Turn, error) bool) {
		if _, err := r.game.Fix(); err != nil {
			yield(Turn{}, err)
			return
		}
		p := replay[S]{rules: r, sim: sim}
		if err := p.play(from, yield); err != nil {
			yield(Turn{}, fmt.Errorf("warren: replaying a recording of %q: %w", r.name, err))
		}
	}
}

// A replay is one pass over a recording.
type replay[S Simulation] struct {
	rules *Rules[S]
	sim   S

	reader *recording.Reader
	ahead  ring.Queue[recording.Frame] // read in search of a repair, which is the last

	number  uint64 // the turn that sim holds
	yielded uint64 // turns up to this one run again after a repair, unannounced
}

func (p *replay[S]) play(from io.Reader, yield func(Turn, error) bool) error {
	if err := p.open(from); err != nil {
		return err
	}
	for {
		f, err := p.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch f.Kind {
		case recording.State, recording.Repair:
			err = p.load(f)
		case recording.Hash:
			err = p.verify(f.Number)
		case recording.Turn:
			var t Turn
			if t, err = p.run(f.Data); err == nil && t.Number > p.yielded {
				if p.yielded = t.Number; !yield(t, nil) {
					return nil
				}
			}
		default:
			err = fmt.Errorf("it has a frame of type %d after turn %d, which this release cannot read", f.Kind, p.number)
		}
		if err != nil {
			return err
		}
	}
}

// open reads as far as the first turn.
func (p *replay[S]) open(from io.Reader) (err error) {
	if from == nil {
		return errors.New("the reader is nil")
	}
	if p.reader, err = recording.NewReader(from); err != nil {
		return err
	}
	f, err := p.expect(recording.Rules, "definitions")
	if err != nil {
		return err
	}
	there, err := schema.Parse(f.Data)
	if err != nil {
		return err
	}
	here, err := p.rules.definitions()
	if err != nil {
		return err
	}
	if diff := schema.Diff(there, here); diff != "" {
		return fmt.Errorf("it was made with other rules: %s: %w", diff, wire.ErrSchema)
	}
	if f, err = p.expect(recording.State, "first snapshot"); err != nil {
		return err
	}
	return p.load(f)
}

func (p *replay[S]) expect(kind recording.Kind, what string) (recording.Frame, error) {
	f, err := p.next()
	switch {
	case errors.Is(err, io.EOF):
		err = fmt.Errorf("it is truncated before its %s: %w", what, io.ErrUnexpectedEOF)
	case err == nil && f.Kind != kind:
		err = fmt.Errorf("it has a frame of type %d in place of its %s", f.Kind, what)
	}
	return f, err
}

func (p *replay[S]) next() (recording.Frame, error) {
	if p.ahead.Len() > 0 {
		return p.ahead.Pop(), nil
	}
	return p.reader.Next()
}

func (p *replay[S]) load(f recording.Frame) error {
	p.number = f.Number
	return restore(p.rules.name, p.sim, f.Number, f.Data)
}

func (p *replay[S]) run(msg []byte) (Turn, error) {
	t, err := turn.Parse(msg)
	if err != nil {
		return Turn{}, err
	}
	p.number++
	return p.rules.run(p.sim, p.number, &t, func() {})
}

func (p *replay[S]) verify(recorded uint64) error {
	snapshot, err := save(p.rules.name, p.sim)
	if err != nil {
		return err
	}
	if hash := turn.Hash(snapshot); hash != recorded && !p.repairAhead() {
		return fmt.Errorf("after turn %d the simulation has hash %016x, and the recording %016x: it has changed since, or is not deterministic", p.number, hash, recorded)
	}
	return nil
}

// repairAhead reports whether the recording member's simulation was soon found to be wrong.
func (p *replay[S]) repairAhead() bool {
	if p.ahead.Len() > 0 {
		return true
	}
	for size := 0; size < lookBytes && p.ahead.Len() < lookFrames; {
		f, err := p.reader.Next()
		if err != nil {
			break
		}
		if p.ahead.Push(f); f.Kind == recording.Repair {
			return true
		}
		size += len(f.Data)
	}
	return false
}
