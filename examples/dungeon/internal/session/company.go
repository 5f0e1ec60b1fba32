package session

import (
	"math/rand/v2"
	"slices"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
)

var botNames = [...]string{"Snik (bot)", "Grub (bot)"}

// botPause is the seconds after a bot has gone, or failed to join, before the next try.
const botPause = 3

func isBot(m warren.Member) bool { return slices.Contains(botNames[:], m.Name) }

// lonely reports whether the person wants bots.
func (s *Session) lonely() bool {
	return s.Player != nil && !s.o.Alone && !slices.ContainsFunc(s.Player.Room.Members(), func(m warren.Member) bool {
		return m.ID != s.Player.Room.Me() && !m.Away && !isBot(m)
	})
}

// keepCompany runs bots while the person is alone. The bots are the room's, and so are their
// tickets: those of a tab that is closed or hidden are taken over, or sent away, by whoever comes next.
func (s *Session) keepCompany(dt float64) {
	room, lonely := s.Player.Room, s.lonely()
	for i, b := range s.bots {
		switch {
		case b != nil:
			if !lonely || b.Room.Update() != nil || b.Play(dt) != nil {
				s.leave(b.Room)
				s.bots[i], s.botsFrom[i] = nil, s.clock+botPause
			}
		case s.pending == nil && s.clock >= s.botsFrom[i]:
			seat := netcode.BotSeats.Get(room, i)
			if lonely || slices.ContainsFunc(room.Members(), func(m warren.Member) bool { return m.ID == seat.Member }) {
				s.takeBot(i, seat.Ticket)
			}
		}
	}
}

// takeBot joins as a bot, which ends it wherever else it runs. If it is not wanted, it leaves at once.
func (s *Session) takeBot(i int, ticket string) {
	person := s.Player.Room
	o := warren.JoinOptions{Room: person.Name(), Existing: true, Name: botNames[i], Ticket: ticket, Zone: person.Zone(), RelayOnly: i == 1}
	s.later(func() func() {
		room, err := s.join(o)
		if ticket != "" && stale(err) {
			o.Ticket = ""
			room, err = s.join(o)
		}
		return func() {
			if err == nil && s.lonely() && s.runBot(i, room) == nil {
				return
			}
			if err == nil {
				s.leave(room)
			}
			s.botsFrom[i] = s.clock + botPause // the game goes on without it
		}
	})
}

func (s *Session) runBot(i int, room *warren.Room) error {
	p, err := netcode.New(room, rand.Uint64())
	if err != nil {
		return err
	}
	if err := s.Player.Room.Commit(nil, netcode.BotSeats.Put(i, netcode.BotSeat{Member: room.Me(), Ticket: room.Ticket()})); err != nil {
		return err
	}
	s.bots[i] = &Bot{Player: p, Leader: s.Player.Room.Me()}
	return nil
}
