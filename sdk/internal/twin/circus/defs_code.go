// Package circus is a game that has every feature of definitions. Here, in sdk/js/test/circus and in
// sdk/csharp/tests/Circus are what warren generate writes for circus.json, and the code that finishes that.
package circus

import (
	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders"
)

func stepClown(v *Clown, in Pad, s *warren.Step) { v.Pos.X += in.Walk * s.Dt }

func stepPie(v *Pie, s *warren.Step) { v.Pos.X += s.Dt }

// A Ticket is a token.
type Ticket struct{ Seat uint64 }

// WriteBits implements bitpack.Token.
func (t *Ticket) WriteBits(w *bitpack.Writer) { w.Uint(t.Seat, 10) }

// ReadBits implements bitpack.Token.
func (t *Ticket) ReadBits(r *bitpack.Reader) { t.Seat = r.Uint(10) }

// A ParadeSimulation counts those who have marched.
type ParadeSimulation struct{ Marched int }

// WriteBits implements orders.Simulation.
func (p *ParadeSimulation) WriteBits(w *bitpack.Writer) { w.Count(p.Marched) }

// ReadBits implements orders.Simulation.
func (p *ParadeSimulation) ReadBits(r *bitpack.Reader) { p.Marched = r.Count(1000) }

// Step implements orders.Simulation.
func (p *ParadeSimulation) Step(orders.Turn) {}

func applyMarch(p *ParadeSimulation, _ warren.MemberID, v March) { p.Marched += len(v.Troupe) }
