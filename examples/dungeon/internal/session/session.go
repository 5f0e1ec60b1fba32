// Package session takes one person from room to room, and finds them company.
//
// The camp is a hub that anyone may join. Its stairs lead to a band: a mesh of five seats.
// Joining and leaving block, so they happen in goroutines while the frames go on.
package session

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

const (
	joinTime = 30 * time.Second // long enough for a page that is busy compiling shaders
	maxBands = 100
	botMark  = " (bot)"
)

var (
	botNames = [...]string{"Snik" + botMark, "Grub" + botMark}
	names    = []string{"Nettle", "Pog", "Wort", "Midge", "Tansy", "Burr", "Skib", "Mog"}
)

// Storage keeps rooms and tickets across a reload.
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
	Player *netcode.Player // nil until the first room is joined

	o       Options
	room    warren.JoinOptions
	bots    [len(botNames)]*Bot
	pending chan func() error // the outcome of the one join that is under way
	retry   time.Time         // when a bot may next try to join
	descend bool
}

// Start begins to join: as the stored goblin if that can be, and otherwise as a new one in the camp.
func Start(o Options) *Session {
	if o.Name == "" {
		o.Name = names[rand.IntN(len(names))]
	}
	s := &Session{o: o}
	tries := []warren.JoinOptions{s.camp()}
	if room := o.Storage.Get("room"); room != "" {
		tries = []warren.JoinOptions{{Room: room, Name: o.Storage.Get("name"), Ticket: o.Storage.Get("ticket")}, s.camp()}
	}
	s.join(tries, s.arrive)
	return s
}

func (s *Session) camp() warren.JoinOptions {
	return warren.JoinOptions{Room: s.o.Room, Name: s.o.Name, Settings: warren.Settings{Mode: warren.Hub}}
}

func (s *Session) bands() (tries []warren.JoinOptions) {
	for i := range maxBands {
		tries = append(tries, warren.JoinOptions{
			Room: fmt.Sprintf("%s band %d", s.o.Room, i+1), Name: s.room.Name,
			Settings: warren.Settings{Seats: rules.Players, Rate: 20},
		})
	}
	return tries
}

// join takes the first room that is not full and knows the ticket, and has a later Update call then.
func (s *Session) join(tries []warren.JoinOptions, then func(*warren.Room, warren.JoinOptions, error) error) {
	outcome := make(chan func() error, 1)
	s.pending = outcome
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), joinTime)
		defer cancel()
		for i, o := range tries {
			room, err := warren.Join(ctx, s.o.URL, netcode.Game, o)
			stale := errors.Is(err, warren.ErrNoRoom) || errors.Is(err, warren.ErrRefused)
			if another := stale && o.Ticket != "" || errors.Is(err, warren.ErrRoomFull); !another || i == len(tries)-1 {
				outcome <- func() error { return then(room, o, err) }
				return
			}
		}
	}()
}

func (s *Session) arrive(room *warren.Room, o warren.JoinOptions, err error) error {
	if err != nil {
		return err
	}
	go leave(s.rooms()...)
	clear(s.bots[:])
	s.room, s.descend = o, false
	s.o.Storage.Set("room", o.Room)
	s.o.Storage.Set("name", o.Name)
	s.o.Storage.Set("ticket", room.Ticket())
	if s.Player, err = netcode.New(room, rand.Uint64()); err == nil && o.Room != s.o.Room {
		s.Player.Descend(0)
	}
	return err
}

// Update plays one frame for the person and the bots. An error ends the session.
func (s *Session) Update(in rules.Input, dt float64) error {
	select {
	case finish := <-s.pending:
		s.pending = nil
		if err := finish(); err != nil {
			return err
		}
	default:
	}
	p := s.Player
	if p == nil {
		return nil
	}
	if err := p.Room.Update(); err != nil {
		return err
	}
	if i := p.Level.Usable(p.Goblin.Value().Pos); in.Use && i >= 0 && s.room.Room == s.o.Room {
		s.descend = p.Level.Props[i].Sort == rules.Stairs
	}
	if s.descend && s.pending == nil {
		s.join(s.bands(), s.arrive)
	}
	s.keepCompany(dt)
	return p.Step(in, dt)
}

// keepCompany runs bots while the person is alone. They never keep a band's last seat.
func (s *Session) keepCompany(dt float64) {
	people, free := 0, rules.Players
	for _, m := range s.Player.Room.Members() {
		if !m.Away && !strings.HasSuffix(m.Name, botMark) {
			people++
		}
		if s.room.Room != s.o.Room {
			free--
		}
	}
	for i, b := range s.bots {
		switch {
		case b == nil:
			if people == 1 && free > 1 && !s.o.Alone && s.pending == nil && time.Now().After(s.retry) {
				s.invite(i)
			}
		case people > 1 || free == 0 || b.Room.Update() != nil || b.Play(dt) != nil:
			go leave(b.Room)
			s.bots[i], s.retry = nil, time.Now().Add(2*time.Second)
		}
	}
}

func (s *Session) invite(i int) {
	fresh := warren.JoinOptions{Room: s.room.Room, Name: botNames[i], Zone: s.Player.Room.Zone(), RelayOnly: i == 1}
	again := fresh
	again.Ticket = s.o.Storage.Get(fresh.Name)
	s.join([]warren.JoinOptions{again, fresh}, func(room *warren.Room, _ warren.JoinOptions, err error) error {
		if err != nil { // the game goes on without it
			s.retry = time.Now().Add(10 * time.Second)
			return nil
		}
		s.o.Storage.Set(fresh.Name, room.Ticket())
		p, err := netcode.New(room, rand.Uint64())
		s.bots[i] = &Bot{Player: p, Leader: s.Player.Room.Me()}
		return err
	})
}

func (s *Session) rooms() (rooms []*warren.Room) {
	for _, b := range s.bots {
		if b != nil {
			rooms = append(rooms, b.Room)
		}
	}
	if s.Player != nil {
		rooms = append(rooms, s.Player.Room)
	}
	return rooms
}

// Close gives up the seats. A page does not call it, so that a reload finds them kept.
func (s *Session) Close() { leave(s.rooms()...) }

func leave(rooms ...*warren.Room) {
	for _, r := range rooms {
		_ = r.Leave() // it reports only blows that were still on their way
	}
}
