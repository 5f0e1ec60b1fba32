// Package session takes one person from room to room, finds them company, and tells them what goes wrong.
//
// The camp is a hub that anyone may join. Its stairs lead to a band: a mesh of five people.
// Joining and leaving block, so they happen in goroutines while the frames go on.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

const (
	// Seats are a band's. The bots have their own, so that they never keep a person out.
	Seats    = rules.Players + len(botNames)
	camp     = 0 // in place of a band's number
	maxBands = 100
	joinTime = 30 * time.Second // long enough for a page that is busy compiling shaders
)

var names = []string{"Nettle", "Pog", "Wort", "Midge", "Tansy", "Burr", "Skib", "Mog"}

// Storage keeps a person's band and ticket across a reload.
type Storage interface {
	Get(key string) string
	Set(key, value string)
}

// Memory is Storage for as long as the process lasts.
type Memory map[string]string

// Get returns a value, or "".
func (m Memory) Get(key string) string { return m[key] }

// Set stores a value.
func (m Memory) Set(key, value string) { m[key] = value }

// Options say where to play, and as whom.
type Options struct {
	URL, Room, Name string
	Alone           bool // no bots
	Storage         Storage
}

// A Session is a person's player, and the bots that this process runs beside it.
type Session struct {
	Player *netcode.Player // nil until a room is joined, and after a failure
	Band   int             // counts from 1; 0 in the camp
	// Arrived, if set, is given each new Player before its room's first Update, so that handlers hear of all that is there.
	Arrived func(*netcode.Player)

	o Options
	// Tests replace these two, to play on a virtual clock.
	join       func(warren.JoinOptions) (*warren.Room, error)
	background func(func())

	pending chan func() // what to do about the one join that is under way, once it has ended
	descend bool        // the person has taken the camp's stairs
	failure error
	clock   float64 // seconds of play, which stand still in a hidden tab

	bots      [len(botNames)]*Bot
	botsFrom  [len(botNames)]float64 // when each may next join
	news      string
	newsUntil float64
}

// Start begins to join: as the stored goblin if that can be, and otherwise as a new one in the camp.
func Start(o Options) *Session {
	return start(o, func(f func()) { go f() }, func(room warren.JoinOptions) (*warren.Room, error) {
		ctx, cancel := context.WithTimeout(context.Background(), joinTime)
		defer cancel()
		return warren.Join(ctx, o.URL, netcode.Game, room)
	})
}

func start(o Options, background func(func()), join func(warren.JoinOptions) (*warren.Room, error)) *Session {
	o.Room = cmp.Or(o.Room, "dungeon")
	o.Name = cmp.Or(o.Name, o.Storage.Get("name"), names[rand.IntN(len(names))])
	s := &Session{o: o, join: join, background: background}
	s.resume()
	return s
}

// Retry joins again after a failure. That is left to the person, or two tabs with one ticket would take the seat from each other for ever.
func (s *Session) Retry() {
	if s.failure != nil && s.pending == nil {
		s.resume()
	}
}

// Update plays one frame for the person and the bots.
func (s *Session) Update(in rules.Input, dt float64) {
	s.clock += dt
	select {
	case finish := <-s.pending:
		s.pending = nil
		finish()
	default:
	}
	if s.Player == nil {
		return
	}
	if s.failure = s.play(in, dt); s.failure != nil {
		s.leave(s.vacate()...)
	}
}

func (s *Session) play(in rules.Input, dt float64) error {
	p := s.Player
	if err := p.Room.Update(); err != nil {
		return err
	}
	if i := p.Level.Usable(p.Goblin.Value().Pos); in.Use && i >= 0 && s.Band == camp {
		s.descend = p.Level.Props[i].Sort == rules.Stairs
	}
	if s.descend && s.pending == nil {
		s.findBand()
	}
	s.keepCompany(dt)
	err := p.Step(in, dt)
	if p.News != "" {
		s.tell(p.News)
		p.News = ""
	}
	return err
}

// later runs work in the background, and has an Update call the function that it returns.
func (s *Session) later(work func() (finish func())) {
	outcome := make(chan func(), 1)
	s.pending = outcome
	s.background(func() { outcome <- work() })
}

// resume comes back by the stored ticket, which brings the bag even when the seat has expired.
func (s *Session) resume() {
	if s.failure = CheckName(s.o.Name); s.failure != nil {
		return
	}
	band, _ := strconv.Atoi(s.o.Storage.Get("band")) // with none, the camp
	ticket := s.o.Storage.Get("ticket")
	s.later(func() func() {
		room, err := s.enter(band, ticket)
		lost := ticket != "" && stale(err)
		if lost {
			band = camp
			room, err = s.enter(camp, "")
		}
		return func() {
			if s.failure = err; err != nil {
				return
			}
			s.failure = s.arrive(room, band)
			if lost {
				s.tell("Your goblin cannot come back, so you start with a new one")
			}
		}
	})
}

// stale reports whether a join failed because its ticket is good no longer.
func stale(err error) bool {
	return errors.Is(err, warren.ErrNoRoom) || errors.Is(err, warren.ErrRefused)
}

// findBand joins the first band that has a place. If that fails, the person stays in the camp.
func (s *Session) findBand() {
	s.later(func() func() {
		band := 1
		room, err := s.enter(band, "")
		for errors.Is(err, warren.ErrRoomFull) && band < maxBands {
			band++
			room, err = s.enter(band, "")
		}
		return func() {
			s.descend = false
			if err != nil {
				s.tell("You could not join a band: " + cause(err))
				return
			}
			s.failure = s.arrive(room, band)
			if band > 1 {
				s.tell(fmt.Sprintf("Band %d is full, so you are in band %d", band-1, band))
			}
		}
	})
}

// enter takes a seat in the camp or in a band. It blocks.
func (s *Session) enter(band int, ticket string) (*warren.Room, error) {
	if band == camp {
		return s.join(warren.JoinOptions{Room: s.o.Room, Name: s.o.Name, Ticket: ticket, Settings: warren.Settings{Mode: warren.Hub}})
	}
	room, err := s.join(warren.JoinOptions{
		Room: fmt.Sprintf("%s band %d", s.o.Room, band), Name: s.o.Name, Ticket: ticket, Settings: warren.Settings{Seats: Seats, Rate: 20},
	})
	if err != nil {
		return nil, err
	}
	// Members are in order of joining, so of two who come at once for the last place, one stays.
	people := slices.DeleteFunc(room.Members(), isBot)
	if slices.IndexFunc(people, func(m warren.Member) bool { return m.ID == room.Me() }) >= rules.Players {
		s.leave(room)
		return nil, fmt.Errorf("%w: band %d has its %d goblins", warren.ErrRoomFull, band, rules.Players)
	}
	return room, nil
}

// arrive begins play in a room, and leaves the last one.
func (s *Session) arrive(room *warren.Room, band int) error {
	s.leave(s.vacate()...)
	s.o.Storage.Set("band", strconv.Itoa(band))
	s.o.Storage.Set("name", s.o.Name)
	s.o.Storage.Set("ticket", room.Ticket())
	p, err := netcode.New(room, rand.Uint64())
	if err != nil {
		s.leave(room)
		return err
	}
	if s.Player, s.Band = p, band; band != camp {
		p.Descend(0)
	}
	if s.Arrived != nil {
		s.Arrived(p)
	}
	return nil
}

// vacate ends the play of the person and the bots, and returns their rooms.
func (s *Session) vacate() (rooms []*warren.Room) {
	for _, b := range s.bots {
		if b != nil {
			rooms = append(rooms, b.Room)
		}
	}
	if s.Player != nil {
		rooms = append(rooms, s.Player.Room)
	}
	clear(s.bots[:])
	clear(s.botsFrom[:])
	s.Player, s.descend = nil, false
	return rooms
}

func (s *Session) leave(rooms ...*warren.Room) {
	for _, r := range rooms {
		s.background(func() { _ = r.Leave() }) // it reports only blows that were still on their way
	}
}

// Close gives up the seats. A page does not call it, so that a reload finds them kept.
func (s *Session) Close() {
	for _, r := range s.vacate() {
		_ = r.Leave() // as above
	}
}
