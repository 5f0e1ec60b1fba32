// Package view draws a battle in Ebitengine, and turns the mouse into orders.
//
// It never changes the battle, so it is free to use floats, maps and the clock.
package view

import (
	"context"
	"fmt"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/examples/fleet/internal/battle"
)

// A Match runs the battle's turns and takes the player's wishes: a room, or a recording.
type Match interface {
	// Update is called once a frame.
	Update() (Status, error)
	Send(battle.Move) error
	SetPaused(paused bool) error
}

// A Status is what is drawn but is not in the battle.
type Status struct {
	Side              int     // the player's, or battle.Nobody
	Fraction          float64 // of the way to the next turn
	Paused            bool
	Notice            string
	Names             [battle.Sides]string
	BytesIn, BytesOut uint64 // so far
}

// A window is the game as Ebitengine sees it. One unit of the field is one of its pixels.
type window struct {
	done   <-chan struct{}
	battle *battle.Battle
	match  Match
	status Status
	opened bool

	canvas  *canvas
	sky     *ebiten.Image
	planets planets
	fleets  fleets
	effects effects
	pointer pointer
	hud     *hud
}

// Run shows the battle until the window is closed, the context ends or the match fails.
func Run(ctx context.Context, b *battle.Battle, m Match) error {
	h, err := newHUD()
	if err != nil {
		return err
	}
	w := &window{done: ctx.Done(), battle: b, match: m, canvas: newCanvas(), sky: paintSky(), hud: h}
	b.AfterTurn = w.afterTurn

	ebiten.SetWindowTitle("Fleet")
	ebiten.SetWindowSize(1280, 720) // fits a laptop
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetTPS(ebiten.SyncWithFPS) // so that each frame has its own Fraction
	if err = ebiten.RunGame(w); err != nil && !w.opened {
		return fmt.Errorf("no window could be opened, and -headless needs none: %w", err)
	}
	return err
}

func (w *window) afterTurn() {
	w.fleets.afterTurn(w.battle)
	w.effects.afterTurn(w.battle)
	w.hud.afterTurn(w.battle)
}

func (w *window) Update() (err error) {
	w.opened = true
	select {
	case <-w.done:
		return ebiten.Termination
	default:
	}
	if w.status, err = w.match.Update(); err != nil {
		return err
	}
	if w.fleets.turn != w.battle.Turn { // a snapshot was read, and no turn has followed it
		w.fleets.afterTurn(w.battle)
	}
	w.hud.update(w.battle, w.status)
	return w.pointer.update(w.battle, w.match, w.status)
}

func (w *window) Draw(screen *ebiten.Image) {
	b, c, fraction := w.battle, w.canvas, w.status.Fraction
	screen.DrawImage(w.sky, &ebiten.DrawImageOptions{Blend: ebiten.BlendCopy})
	if b.Turn > 0 { // until then it may not be the room's battle
		now := float64(b.Turn) + fraction
		w.planets.draw(screen, c, b)
		w.fleets.draw(c, b, fraction, w.pointer.selected)
		w.effects.draw(c, now)
		w.pointer.draw(c, b, w.status.Side)
		c.flush(screen)
	}
	w.hud.draw(screen, c, b, w.status)
}

func (w *window) Layout(int, int) (width, height int) { return battle.Width, battle.Height }
