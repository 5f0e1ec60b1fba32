package orders_test

import (
	"errors"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/orders/internal/skirmish"
	"github.com/warren/warren/warrentest"
)

// A heap is a simulation that is only bytes, and can be made to fail.
type heap struct {
	data             []byte
	writeErr         error
	panicsWhenItRead bool
}

func (h *heap) Step(orders.Turn) {}

func (h *heap) WriteBits(w *bitpack.Writer) {
	w.Fail(h.writeErr)
	w.Bytes(h.data)
}

func (h *heap) ReadBits(r *bitpack.Reader) {
	if h.data = r.Bytes(); h.panicsWhenItRead {
		panic("no such unit")
	}
}

// An even is a token that refuses to read an odd number.
type even uint8

func (e *even) WriteBits(w *bitpack.Writer) { w.Uint(uint64(*e), 8) }

func (e *even) ReadBits(r *bitpack.Reader) {
	if *e = even(r.Uint(8)); *e%2 != 0 {
		r.Fail(errors.New("odd"))
	}
}

func pile(h *heap, _ warren.MemberID, e even) { h.data = append(h.data, byte(e)) }

var (
	yard   = warren.NewGame("yard")
	piling = orders.Define[*heap](yard, "piling", orders.Options{})
	piles  = orders.DefineOrder(piling, "pile", pile)
	idling = orders.Define[*heap](yard, "idling", orders.Options{})
	inYard = warren.JoinOptions{Room: "yard"}
)

func startPiling(t *testing.T, room *warren.Room, h *heap) *orders.Match {
	t.Helper()
	m, err := piling.Start(room, h)
	must(t, err)
	return m
}

func TestBadDefinitionsAreNamed(t *testing.T) {
	rules := func(g *warren.Game, turn time.Duration) *orders.Rules[*heap] {
		return orders.Define[*heap](g, "piling", orders.Options{Turn: turn})
	}
	for words, define := range map[string]func(g *warren.Game){
		"whole number of milliseconds": func(g *warren.Game) { orders.DefineOrder(rules(g, 100), "pile", pile) },
		"60000":                        func(g *warren.Game) { rules(g, time.Minute) },
		"piling":                       func(g *warren.Game) { rules(g, 0); rules(g, 0) },
		"not nil":                      func(g *warren.Game) { orders.DefineOrder[*heap, even](rules(g, 0), "pile", nil) },
		"not a struct":                 func(g *warren.Game) { orders.DefineOrder(rules(g, 0), "pile", func(*heap, warren.MemberID, int) {}) },
	} {
		g := warren.NewGame("yard")
		define(g)
		wantError(t, g.Err(), warren.ErrSchema, words)
	}
}

func TestMisuseIsNamedAndHarmless(t *testing.T) {
	net := warrentest.New(t, wired)
	ada, bo := net.Join(yard, inYard), net.Join(yard, inYard)
	_, err := skirmish.Rules.Start(ada, new(skirmish.Field))
	wantError(t, err, warren.ErrSchema, "another Game")
	_, err = piling.Start(ada, nil)
	wantError(t, err, nil, "is nil")
	_, err = piling.Start(ada, &heap{data: make([]byte, 4<<20)})
	wantError(t, err, warren.ErrTooLarge, "4 MiB")

	m := startPiling(t, ada, new(heap))
	_, err = piling.Start(ada, new(heap))
	wantError(t, err, warren.ErrRefused, "is playing")
	wantError(t, skirmish.Shouts.Issue(m, skirmish.Shout{}), warren.ErrSchema, "other Rules")
	net.Settle()

	other, err := idling.Start(bo, new(heap))
	must(t, err)
	net.Settle()
	wantError(t, other.Err(), warren.ErrRefused, `this zone has one of "piling"`)

	var h heap
	startPiling(t, bo, &h)
	must(t, errors.Join(piles.Issue(m, 2), piles.Issue(m, 3), piles.Issue(m, 4)))
	if net.Settle(); string(h.data) != "\x02\x04" || bo.Stats().Dropped["unreadable"] != 1 {
		t.Fatalf("piled %v and dropped %v, want the order that cannot be read skipped", h.data, bo.Stats().Dropped)
	}
	must(t, bo.Leave())
	_, err = piling.Start(bo, &h)
	wantError(t, err, warren.ErrClosed, "")
}

func TestASimulationThatFailsEndsOnlyItsOwnPart(t *testing.T) {
	net := warrentest.New(t, wired)
	failing, errFull := new(heap), errors.New("too many units")
	ada := startPiling(t, net.Join(yard, inYard), failing)
	bo := startPiling(t, net.Join(yard, inYard), &heap{panicsWhenItRead: true})
	cy := startPiling(t, net.Join(yard, inYard), new(heap))
	failing.writeErr = errFull
	net.Run(5 * time.Minute)

	wantError(t, ada.Err(), errFull, "writing the simulation")
	wantError(t, bo.Err(), nil, "no such unit")
	if cy.Err() != nil || cy.Turn() < 2990 {
		t.Fatalf("the healthy member is at turn %d, with error %v", cy.Turn(), cy.Err())
	}
}

func TestTheLargestSimulationReachesAJoiner(t *testing.T) {
	net := warrentest.New(t, wired)
	m := startPiling(t, net.Join(yard, inYard), &heap{data: make([]byte, 4<<20-8)})
	must(t, piles.Issue(m, 6))
	net.Settle()
	net.StopServer()()
	net.Settle()
	var h heap
	startPiling(t, net.Join(yard, inYard), &h)
	if net.Settle(); len(h.data) != 4<<20-7 {
		t.Fatalf("the joiner has %d bytes", len(h.data))
	}
}
