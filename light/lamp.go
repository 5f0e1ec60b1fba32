package light

import "time"

// A lamp is a light in a scene.
type lamp struct {
	Light         // as of the last Update
	next    Light // as last set
	removed bool

	on       float64 // how far it has faded in, from 0 to 1
	fadeFrom float64 // what on was at fadeTime
	fadeTime time.Duration

	glow   Glow
	bodies []*body // the caster of each of glow.Shadows
	entry  entry[*lamp]
	stale  bool // during Update: all its shadows will be cast again
	swept  bool // during Update: it has no old shadow of a changed caster
}

func newLamp(id LightID, l Light) *lamp {
	// With no Fade yet, the first advance finds it fully on or off.
	p := &lamp{Light: Light{Off: l.Off}, next: l, glow: Glow{Light: id}}
	p.entry.item = p
	return p
}

// advance takes up what was set, brings the glow to now, and notes whether the shadows are stale.
func (l *lamp) advance(now time.Duration) {
	was, wasAt, wasDark := l.Light, l.glow.Pos, l.on == 0

	l.fade(now)
	l.Light = l.next
	if l.Off != was.Off || l.Fade != was.Fade {
		l.fadeFrom, l.fadeTime = l.on, now
		l.fade(now)
	}

	brightness, sway := flame(l.Seed, l.Flicker, now)
	l.glow.Pos = l.Pos.plus(sway.times(l.Radius))
	l.glow.Radius = l.Radius
	l.glow.Color = l.Color.times(l.on * brightness)

	l.stale = wasDark != (l.on == 0) || l.Pos != was.Pos || l.Radius != was.Radius || l.glow.Pos != wasAt
	l.swept = false
}

// fade measures from where the fade began, so that the frame rate makes no difference.
func (l *lamp) fade(now time.Duration) {
	if now < l.fadeTime {
		l.fadeFrom, l.fadeTime = l.on, now
	}
	step := 1.0
	if l.Fade > 0 {
		step = float64(uint64(now-l.fadeTime)) / float64(l.Fade)
	}
	// Taking the further of the two keeps a clock that steps back from undoing a fade.
	if l.Off {
		l.on = max(0, min(l.on, l.fadeFrom-step))
	} else {
		l.on = min(1, max(l.on, l.fadeFrom+step))
	}
}

// dropShadows forgets the shadows from the nth on, and lets go of their casters and sprites.
func (l *lamp) dropShadows(n int) {
	clear(l.bodies[n:])
	clear(l.glow.Shadows[n:])
	l.bodies, l.glow.Shadows = l.bodies[:n], l.glow.Shadows[:n]
}

// sweep forgets the shadows of all changed casters, in one pass however many there are.
func (l *lamp) sweep() {
	n := 0
	for i, b := range l.bodies {
		if !b.changed {
			l.bodies[n], l.glow.Shadows[n] = b, l.glow.Shadows[i]
			n++
		}
	}
	l.dropShadows(n)
	l.swept = true
}
