package main

import (
	"errors"
	"time"

	"github.com/warren/warren"
)

// A master runs one zone of one room. It may be replaced at any moment, and the next
// has only the entities and the objects, so its own fields hold nothing that must last.
type master struct {
	room *warren.Room
	won  bool // the party has been sent home
}

// begin is the game's warren.MasterFunc.
func begin(r *warren.Room) (frame func(time.Duration) error) {
	m := &master{room: r}
	handle(r, walk, m.walk)
	handle(r, drink, m.drink)
	if r.Zone() != town {
		return func(dt time.Duration) error { return errors.Join(m.runHeroes(dt), m.runDungeon(dt)) }
	}
	handle(r, buy, m.buy)
	handle(r, sell, m.sell)
	handle(r, offer, m.offer)
	handle(r, accept, m.accept)
	handle(r, delve, m.delve)
	return m.runHeroes
}

// runHeroes gives each player in the zone one hero, whatever the last master left, and moves them.
func (m *master) runHeroes(dt time.Duration) error {
	missing := map[warren.MemberID]bool{}
	for _, p := range m.room.Members() {
		missing[p.ID] = p.Zone == m.room.Zone()
	}
	for e := range heroes.All(m.room) {
		player := e.Value().Player
		here := missing[player]
		delete(missing, player)
		var err error
		switch {
		case !e.Mine(): // it is still being handed over
		case here:
			err = m.runHero(e, dt)
		default:
			err = e.Despawn()
		}
		if err != nil {
			return err
		}
	}
	for _, p := range m.room.Members() {
		if missing[p.ID] {
			if err := m.welcome(p.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// welcome spawns a hero hidden, since it may be under a spell, and withdraws any offer from an earlier visit.
func (m *master) welcome(player warren.MemberID) error {
	e, err := heroes.SpawnFor(m.room, Hero{Pos: square, Goal: square, Player: player}, player)
	if err != nil {
		return err
	}
	return errors.Join(m.runHero(e, 0), m.room.Commit(nil, offers.Of(player).Clear()))
}

// runHero moves a hero, and decides what its player sees and who sees it.
func (m *master) runHero(e *warren.Entity[Hero], dt time.Duration) error {
	h := e.Value()
	h.Pos = toward(h.Pos, h.Goal, speed*dt.Seconds())
	view := warren.Rect{Min: warren.Vec2{X: h.Pos.X - sight, Y: h.Pos.Y - sight}, Max: warren.Vec2{X: h.Pos.X + sight, Y: h.Pos.Y + sight}}
	if err := errors.Join(e.Set(h), m.room.SetViewOf(h.Player, view)); err != nil {
		return err
	}
	if m.hidden(h.Player) {
		return e.ShowOnly(h.Player)
	}
	return e.ShowAll()
}

func (m *master) hidden(player warren.MemberID) bool {
	return m.room.Now() < spells.Of(player).Get(m.room, 0).Until
}

// runDungeon has the heroes in reach wear the ogre down, and then pays them and sends them home.
func (m *master) runDungeon(dt time.Duration) error {
	// Place makes the ogre once. A later master gets the same one, wounds and all.
	e, err := ogres.Place(m.room, 0, Ogre{Pos: lair, HP: 100})
	if err != nil || !e.Mine() || m.won {
		return err
	}
	ogre := e.Value()
	for h := range heroes.All(m.room) {
		if distance(h.Value().Pos, ogre.Pos) <= reach {
			ogre.HP = max(ogre.HP-damage*dt.Seconds(), 0)
		}
	}
	if err := e.Set(ogre); err != nil || ogre.HP > 0 {
		return err
	}
	m.won = true
	for h := range heroes.All(m.room) {
		// A share is marked in the commit that pays it, so the next master cannot pay it again.
		// Each has a commit of its own, so that one whose save is in another room costs the rest nothing.
		player := h.Value().Player
		mark := shares.Change(int(player), func(s *Share) error {
			if s.Taken {
				return errors.New("that share has been taken")
			}
			s.Taken = true
			return nil
		})
		if err := errors.Join(m.room.Commit(nil, mark, exchange(player, Goods{}, Goods{Gold: treasure})), m.room.Move(town, player)); err != nil {
			return err
		}
	}
	return nil
}
