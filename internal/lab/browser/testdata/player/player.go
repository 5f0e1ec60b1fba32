// Package player is a small game that a test plays alike in a page and natively.
package player

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/warren/warren"
)

// The game's types.
type (
	Goblin struct {
		Pos warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
		HP  int         `warren:"min=0,max=1023"`
	}
	shout struct {
		Text string `warren:"max=1000000"`
	}
	chest struct {
		Gold int `warren:"min=0,max=1023"`
	}
)

// The game.
var (
	Game    = warren.NewGame("caves")
	goblins = warren.DefineKind[Goblin](Game, "goblin", warren.KindOptions{Unscoped: true})
	rats    = warren.DefineKind[Goblin](Game, "rat", warren.KindOptions{Control: warren.ZoneMaster})
	shouts  = warren.DefineEvent[shout](Game, "shout", warren.EventOptions{})
	chests  = warren.DefineObjects[chest](Game, "chest", warren.ObjectOptions{})
)

// A Player is a member with one goblin. It is safe for concurrent use.
type Player struct {
	mu     sync.Mutex
	room   *warren.Room
	heard  []int
	gaps   int
	failed error
	left   bool
}

// A View is what a player sees.
type View struct {
	Me, Master warren.MemberID
	Ticket     string
	Failed     string
	Online     bool
	Path       string            // to the server
	Direct     []warren.MemberID // the members that it reaches without the server
	Present    int               // members who are not Away
	Goblins    map[warren.MemberID]Goblin
	RatOwner   warren.MemberID
	Heard      []int // the length of each shout
	Gaps, Gold int
}

// Join joins the room "friday", and spawns a goblin unless its seat has one.
func Join(ctx context.Context, url string, o warren.JoinOptions) (*Player, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	o.Room = "friday"
	room, err := warren.Join(ctx, url, Game, o)
	if err != nil {
		return nil, err
	}
	p := &Player{room: room}
	shouts.On(room, func(m warren.Message[shout]) { p.heard = append(p.heard, len(m.Value.Text)) })
	room.OnGap(func() { p.gaps++ })
	if o.Ticket == "" {
		_, err = goblins.Spawn(room, Goblin{})
	}
	return p, err
}

// Frame updates the room.
func (p *Player) Frame() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.left {
		p.note(p.room.Update())
	}
}

// Leave ends the frames, and is the player's last use. It holds no lock while it
// waits, since a page's frame that waited for one would stop the event loop.
func (p *Player) Leave() error {
	p.mu.Lock()
	p.left = true
	p.mu.Unlock()
	return p.room.Leave()
}

func (p *Player) note(err error) {
	if p.failed == nil {
		p.failed = err
	}
}

// Do acts. "become" gives the goblin n as its HP and its X, "shout" sends n letters
// to the others, "give" commits n more gold to the chest, and "breed" spawns a rat.
func (p *Player) Do(verb string, n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch verb {
	case "become":
		for g := range goblins.Owned(p.room) {
			p.note(g.Set(Goblin{Pos: warren.Vec2{X: float64(n)}, HP: n}))
		}
	case "shout":
		p.note(shouts.Send(p.room, warren.ToOthers(), shout{strings.Repeat("a", n)}))
	case "give":
		p.note(p.room.Commit(p.note, chests.Change(0, func(c *chest) error { c.Gold += n; return nil })))
	case "breed":
		_, err := rats.Spawn(p.room, Goblin{HP: n})
		p.note(err)
	default:
		p.note(fmt.Errorf("nobody knows how to %q", verb))
	}
}

// View returns what the player saw in its last frame.
func (p *Player) View() View {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.room
	v := View{
		Me: r.Me(), Master: r.Master(), Ticket: r.Ticket(), Online: r.Online(), Path: r.Stats().Server.Path,
		Goblins: map[warren.MemberID]Goblin{}, Heard: p.heard, Gaps: p.gaps, Gold: chests.Get(r, 0).Gold,
	}
	if p.failed != nil {
		v.Failed = p.failed.Error()
	}
	for _, m := range r.Members() {
		if m.Direct && m.ID != v.Me {
			v.Direct = append(v.Direct, m.ID)
		}
		if !m.Away {
			v.Present++
		}
	}
	for g := range goblins.All(r) {
		v.Goblins[g.Owner()] = g.Value()
	}
	for rat := range rats.All(r) {
		v.RatOwner = rat.Owner()
	}
	return v
}
