// Package view draws the dungeon with Ebitengine, and reads the keys and the mouse. It only reads the room.
package view

import (
	"bytes"
	"context"
	"image"
	"math"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/text/v2"

	"github.com/warren/warren/examples/dungeon/internal/art"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/examples/dungeon/internal/session"
	"github.com/warren/warren/light"
	"github.com/warren/warren/light/ebitenlight"
)

// The world is drawn small and enlarged, so that light costs little and text stays sharp.
const (
	worldW, worldH   = 480, 270
	zoom             = 2
	screenW, screenH = worldW * zoom, worldH * zoom
	// longestStep keeps a missile from passing through a wall in a slow frame.
	longestStep = 0.07
)

type game struct {
	*sprites
	ctx     context.Context
	session *session.Session
	observe func()
	player  *netcode.Player
	level   *rules.Level

	world    *ebiten.Image
	font     *text.GoTextFaceSource
	scene    light.Scene
	renderer *ebitenlight.Renderer
	lamps    map[any]light.LightID
	casters  map[any]light.CasterID
	shown    map[any]bool // the keys of those two that this frame has used
	figures  []figure
	effects

	last    time.Time
	now     float64     // the room's clock, in seconds
	camera  image.Point // the world pixel at the top left
	overlay bool
}

// Run plays until the window is closed or ctx ends. It calls observe after each frame's play.
func Run(ctx context.Context, s *session.Session, observe func()) (err error) {
	g := &game{sprites: newSprites(), ctx: ctx, session: s, observe: observe, world: ebiten.NewImage(worldW, worldH)}
	if g.font, err = text.NewGoTextFaceSource(bytes.NewReader(art.Font)); err != nil {
		return err
	}
	if g.renderer, err = ebitenlight.New(&g.scene); err != nil {
		return err
	}
	s.Arrived = g.watch
	ebiten.SetWindowTitle("Warren dungeon")
	ebiten.SetWindowSize(screenW, screenH)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetTPS(ebiten.SyncWithFPS)
	return ebiten.RunGame(g)
}

func (g *game) Layout(_, _ int) (int, int) { return screenW, screenH }

func (g *game) Update() error {
	if g.ctx.Err() != nil {
		return ebiten.Termination
	}
	dt := min(time.Since(g.last).Seconds(), longestStep)
	g.last = time.Now()
	if inpututil.IsKeyJustPressed(ebiten.KeyEnter) {
		g.session.Retry()
	}
	g.session.Update(g.input(), dt)
	if g.player = g.session.Player; g.player != nil {
		g.now = g.player.Room.Now().Seconds()
	}
	g.observe()
	return nil
}

func (g *game) input() (in rules.Input) {
	if g.player == nil {
		return in
	}
	held := func(a, b ebiten.Key) float64 {
		if ebiten.IsKeyPressed(a) || ebiten.IsKeyPressed(b) {
			return 1
		}
		return 0
	}
	tapped := inpututil.IsKeyJustPressed
	me := g.player.Goblin.Value()
	in = rules.Input{
		Move: rules.Vec{
			X: held(ebiten.KeyD, ebiten.KeyArrowRight) - held(ebiten.KeyA, ebiten.KeyArrowLeft),
			Y: held(ebiten.KeyS, ebiten.KeyArrowDown) - held(ebiten.KeyW, ebiten.KeyArrowUp),
		},
		Aim: me.Aim, Use: tapped(ebiten.KeyE), Eat: tapped(ebiten.KeyQ), Stack: tapped(ebiten.KeyF), Build: tapped(ebiten.KeyT),
	}
	g.overlay = g.overlay != tapped(ebiten.KeyN)
	if in.Move != (rules.Vec{}) {
		in.Aim = rules.Angle(rules.Vec{}, in.Move)
	}
	if ebiten.IsMouseButtonPressed(ebiten.MouseButtonLeft) {
		x, y := ebiten.CursorPosition()
		in.Fire, in.Aim = true, math.Atan2(float64(y-screenH/2), float64(x-screenW/2))
	} else if in.Fire = ebiten.IsKeyPressed(ebiten.KeySpace); in.Fire {
		if at, ok := g.player.Level.Target(me.Pos, g.player.Foes()); ok {
			in.Aim = rules.Angle(me.Pos, at)
		}
	}
	return in
}

func (g *game) Draw(screen *ebiten.Image) {
	if g.player != nil {
		g.drawPlay(screen)
	}
	g.drawMessage(screen, g.session.Message())
}

func (g *game) drawPlay(screen *ebiten.Image) {
	at := g.player.Goblin.Smooth().Pos
	g.camera = image.Pt(int(math.Round(at.X*art.Tile))-worldW/2, int(math.Round(at.Y*art.Tile))-worldH/2-8)
	g.drawWorld()
	var op ebiten.DrawImageOptions
	op.GeoM.Scale(zoom, zoom)
	screen.DrawImage(g.world, &op)
	g.drawHUD(screen)
	if g.overlay {
		g.drawNetcode(screen)
	}
}

// pixelAt is where a point is on the world image.
func (g *game) pixelAt(p rules.Vec) (x, y float64) {
	return math.Round(p.X*art.Tile) - float64(g.camera.X), math.Round(p.Y*art.Tile) - float64(g.camera.Y)
}

// visible reports whether a point is out of the fog, and within a margin of the screen, in tiles.
func (g *game) visible(p rules.Vec, margin float64) bool {
	x, y := g.pixelAt(p)
	margin *= art.Tile
	return x > -margin && x < worldW+margin && y > -margin && y < worldH+margin && g.level.Seen(rules.Tile(p))
}
