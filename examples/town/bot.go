package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/warren/warren"
)

const (
	frame = time.Second / 60
	// patience is how long the story waits for anything.
	patience = 30 * time.Second
)

// A stage is what the story needs of the world: real sockets in main, and a virtual network in the test.
type stage struct {
	secret       func(name string) (string, error)
	join         func(*warren.Game, warren.JoinOptions) (*warren.Room, error)
	serveKeyless func() error // nil where the server has no key
	wait         func() error // for the next frame
	stall, crash func()       // the town's master
}

// A story is all the bots, and the terminal that they share. After its first error it does nothing more.
type story struct {
	stage
	out  io.Writer
	bots []*bot
	err  error
}

// A bot is one player. It knows of the others only through its room.
type bot struct {
	*story
	name    string
	room    *warren.Room
	offered Deal // the latest, as this bot would accept it
}

// arrive joins a room, and waits for the master to give the player a hero.
func (s *story) arrive(name string, o warren.JoinOptions) (*bot, error) {
	var err error
	if o.Guest, err = s.secret(name); err != nil {
		return nil, err
	}
	b := &bot{story: s, name: name}
	o.Name = name
	if b.room, err = s.join(game, o); err != nil {
		return nil, err
	}
	offered.On(b.room, func(m warren.Message[Deal]) { b.offered = m.Value })
	b.room.OnInvite(func(i warren.Invitation) { b.check(i.Accept()) })
	s.bots = append(s.bots, b)
	s.until(name+" has a hero", func() bool { return b.sees(b) })
	return b, s.err
}

// until plays frames until something is so.
func (s *story) until(what string, so func() bool) {
	for waited := time.Duration(0); s.err == nil && !so(); waited += frame {
		if waited > patience {
			s.check(fmt.Errorf("after %v it is still not so that %s", patience, what))
		}
		s.check(s.wait())
		for _, b := range s.bots {
			s.check(b.room.Update())
		}
	}
}

// await makes a call that has a done function, and waits for its outcome. A real game would play on meanwhile.
func (s *story) await(call func(done func(error)) error) (outcome error) {
	if s.err != nil {
		return s.err
	}
	over := false
	if err := call(func(err error) { over, outcome = true, err }); err != nil {
		return err
	}
	s.until("the answer has come", func() bool { return over })
	return cmp.Or(s.err, outcome)
}

func ask[Q any](b *bot, request *warren.Request[Q, None], q Q) error {
	return b.await(func(done func(error)) error {
		return request.Ask(b.room, warren.ToMaster(), q, func(_ None, err error) { done(err) })
	})
}

func (s *story) walk(to warren.Vec2, bots ...*bot) {
	for _, b := range bots {
		s.check(ask(b, walk, Walk{To: to}))
	}
	for _, b := range bots {
		s.until(b.name+" has walked there", func() bool { return b.sees(b) && heroOf(b.room, b.id()).Value().Pos == to })
	}
}

// offer makes an offer, and waits until the other bot has heard of it.
func (b *bot) offer(to *bot, give, take Goods) {
	d := Deal{With: to.id(), Give: give, Take: take}
	b.check(ask(b, offer, d))
	b.until(to.name+" has the offer", func() bool { return to.offered == d.mirror(b.id()) })
}

func (b *bot) id() warren.MemberID { return b.room.Me() }

func (b *bot) bag() Goods { return bags.Get(b.room, 0) }

func (b *bot) sees(other *bot) bool { return heroOf(b.room, other.id()) != nil }

func (s *story) say(format string, args ...any) {
	if s.err == nil {
		_, _ = fmt.Fprintf(s.out, format+"\n", args...)
	}
}

func (s *story) check(err error) { s.err = cmp.Or(s.err, err) }
