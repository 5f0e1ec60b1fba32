package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
)

// kickedOut is a room from which bo, who has 7 coins, has just been kicked. He tries to come back with the options.
func kickedOut(t *testing.T, story func(t *testing.T, s *scene, ada *warren.Room, again warren.JoinOptions)) {
	for _, by := range []string{"ticket", "subject", "operator"} {
		t.Run(by, func(t *testing.T) {
			s := newCrypt(t, warren.Mesh)
			s.settings.Moderated = true
			if by == "subject" {
				s.configure(byName)
			}
			again := s.as("bo")
			ada, bo := s.Join(crypt, s.as("ada")), s.Join(crypt, again)
			s.apply(bo, purses.Put(0, Purse{Coins: 7}))
			if by != "subject" {
				again.Ticket = bo.Ticket()
			}
			if by == "operator" {
				must(t, s.lab.Server().Rooms().Kick(wire.Key("crypt", "friday"), "", wire.MemberID(bo.Me()), "rude"))
			} else {
				must(t, ada.Kick(bo.Me(), "rude"))
			}
			s.Settle()
			story(t, s, ada, again)
		})
	}
}

func TestAKickedMemberIsKeptOutForTenMinutes(t *testing.T) {
	kickedOut(t, func(t *testing.T, s *scene, ada *warren.Room, again warren.JoinOptions) {
		_, err := s.TryJoin(crypt, again)
		wantError(t, err, warren.ErrRefused, "kicked", "another")
		s.StopServer()()
		s.Run(3 * time.Second)
		must(t, ada.Leave()) // which leaves only a snapshot
		s.Run(9 * time.Minute)
		_, err = s.TryJoin(crypt, again)
		wantError(t, err, warren.ErrRefused, "kicked")

		s.Run(time.Minute)
		want(t, "bo's coins", purses.Get(s.Join(crypt, again), 0).Coins, 7)
	})
}

func TestAKickedMemberIsKeptOutWhileTheRoomIsClosed(t *testing.T) {
	kickedOut(t, func(t *testing.T, s *scene, ada *warren.Room, again warren.JoinOptions) {
		s.Run(11 * time.Minute)
		must(t, ada.SetOpen(false))
		s.Settle()
		s.StopServer()()
		s.Settle()
		_, err := s.TryJoin(crypt, again)
		wantError(t, err, warren.ErrRefused, "kicked", "closed")

		// Once he has been let back in, he is like any other who has been there.
		must(t, ada.SetOpen(true))
		s.Settle()
		bo := s.Join(crypt, again)
		must(t, ada.SetOpen(false))
		must(t, bo.Leave())
		s.Settle()
		s.StopServer()()
		s.Settle()
		want(t, "bo's coins", purses.Get(s.Join(crypt, again), 0).Coins, 7)
	})
}

func TestAQuickJoinPassesOverTheRoomsThatKickedIt(t *testing.T) {
	s := newLobby(t)
	s.configure(byName)
	quick := s.anyRoom(4, labels{"mode": "coop"})
	quick.Auth = "bo"
	seen := map[string]bool{}
	for range 4 {
		bo := s.Join(forest, quick)
		want(t, "bo is back in a room that kicked him", seen[bo.Name()], false)
		seen[bo.Name()] = true

		stays := s.as("a friend in " + bo.Name())
		stays.Room = bo.Name()
		s.Join(forest, stays)
		must(t, s.lab.Server().Rooms().Kick(wire.Key("forest", bo.Name()), "", wire.MemberID(bo.Me()), "rude"))
		s.Settle()
	}
}
