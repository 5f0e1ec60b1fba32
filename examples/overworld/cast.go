package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/warren/warren"
)

const (
	guestEvery = 5 * time.Second
	drawEvery  = 3 * time.Second
)

// The regulars stay and form a party. The guests take turns, two at a time.
var (
	regulars = []string{"ada", "bo", "cy"}
	guests   = []string{"di", "ed", "flo", "gus"}
)

// A cast is all the bots, and the terminal that they share.
type cast struct {
	join func(name string) (*warren.Room, error)
	out  io.Writer
	err  error // the first, which ends the play

	bots        []*bot
	visits      int
	now, drawAt time.Duration
}

// frame follows every room's Update.
func (c *cast) frame(now time.Duration) {
	seconds := (now - c.now).Seconds()
	c.now = now
	for _, b := range c.bots {
		b.frame(seconds)
	}
	switch {
	case len(c.bots) < len(regulars):
		c.add(regulars[len(c.bots)])
	case now >= time.Duration(c.visits)*guestEvery+time.Second:
		if first := len(regulars); len(c.bots) == first+2 {
			c.check(c.bots[first].room.Leave())
			c.bots = append(c.bots[:first], c.bots[first+1])
		}
		c.add(guests[c.visits%len(guests)])
		c.visits++
	case now >= c.drawAt+drawEvery:
		c.drawAt = now
		c.draw(c.bots[0])
	}
}

func (c *cast) add(name string) {
	room, err := c.join(name)
	if c.check(err); err != nil {
		return
	}
	if len(c.bots) == 0 {
		room.OnMember(func(m warren.Member, p warren.Presence) {
			if p != warren.Moved {
				c.say("%q: %v", m.Name, p)
			}
		})
		room.OnViolation(func(v warren.Violation) { c.say("violation: member %d %s", v.Member, v.Reason) })
	}
	b, err := newBot(c, room, name)
	if c.check(err); err == nil {
		c.bots = append(c.bots, b)
	}
}

// draw shows a map as one bot sees it: heroes by their initials, and wolves as w, or W in a chase.
func (c *cast) draw(b *bot) {
	if b.room.Zone().IsEncounter() {
		return
	}
	grid := bytes.Repeat(append(bytes.Repeat([]byte{'.'}, width), '\n'), height)
	put := func(p warren.Vec2, mark byte) { grid[min(int(p.Y), height-1)*(width+1)+min(int(p.X), width-1)] = mark }
	for e := range wolves.All(b.room) {
		if w := e.Smooth(); w.Prey == 0 {
			put(w.Pos, 'w')
		} else {
			put(w.Pos, 'W')
		}
	}
	for e := range heroes.All(b.room) {
		h := e.Smooth()
		put(h.Pos, cmp.Or(h.Name, "?")[0])
	}
	c.say("%s sees %s:\n%s", b.name, zoneName(b.room.Zone()), grid)
}

func (c *cast) say(format string, args ...any) {
	_, _ = fmt.Fprintf(c.out, "%5.1fs  %s\n", c.now.Seconds(), fmt.Sprintf(format, args...))
}

func (c *cast) check(err error) { c.err = cmp.Or(c.err, err) }
