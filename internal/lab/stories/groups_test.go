package stories_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
)

var cooperative = labels{"mode": "coop"}

// friend is the options of one of a group, who would make a room of 4.
func (s *scene) friend(group string, size int) warren.JoinOptions {
	o := s.anyRoom(4, cooperative)
	o.Name, o.Group, o.GroupSize = group, fmt.Sprintf("%-16s", group), size
	return o
}

// together returns the name of the one room that some joiners land in.
func (s *scene) together(options ...warren.JoinOptions) string {
	s.t.Helper()
	rooms, err := s.lab.JoinTogether(forest, options...)
	must(s.t, err)
	for _, r := range rooms {
		want(s.t, "a friend's room", r.Name(), rooms[0].Name())
	}
	return rooms[0].Name()
}

// meanwhile joins with some options, and calls f a while after that has dialled.
func (s *scene) meanwhile(o warren.JoinOptions, after time.Duration, f func()) (*warren.Room, error) {
	m := s.lab.NewMember()
	m.Meanwhile = func() {
		s.Run(after)
		f()
	}
	return m.Join(forest, o)
}

func TestAGroupTakesTheFullestRoomThatHoldsItAll(t *testing.T) {
	s := newLobby(t)
	for room, members := range []int{3, 2, 1} {
		for range members {
			s.host(fmt.Sprint(room), cooperative)
		}
	}
	s.Settle()
	pair, trio := s.friend("pair", 2), s.friend("trio", 3)
	want(t, "the pair's room", s.together(pair, pair), "1")
	want(t, "the trio's room", s.together(trio, trio, trio), "2")
	if name := s.together(pair, pair); len(name) == 1 {
		t.Errorf("a pair entered room %s, which had no two seats", name)
	}
}

func TestGroupsAndStrangersWhoAskAtOnceAreNotSplit(t *testing.T) {
	s := newLobby(t)
	var options []warren.JoinOptions
	for place := range 4 {
		for group, size := range []int{3, 2, 4, 2, 3} {
			if place < size {
				options = append(options, s.friend(fmt.Sprint("group ", group), size))
			}
		}
		options = append(options, s.anyRoom(4, cooperative))
	}
	rooms, err := s.lab.JoinTogether(forest, options...)
	must(t, err)
	homes, names := map[string]string{}, map[string]bool{}
	for i, r := range rooms {
		if group := options[i].Group; group != "" && homes[group] != "" {
			want(t, "the room of one of "+group, r.Name(), homes[group])
		}
		homes[options[i].Group], names[r.Name()] = r.Name(), true
	}
	if len(names) > 6 {
		t.Errorf("18 joiners made %d rooms of 4", len(names))
	}
}

func TestAGroupWaitsForAFriendAndHoldsNoSeatMeanwhile(t *testing.T) {
	s := newLobby(t)
	s.host("inn", cooperative)
	s.host("inn", cooperative)
	var bo *warren.Room
	ada, err := s.meanwhile(s.friend("pair", 2), 20*time.Second, func() {
		want(t, "a stranger's room", s.Join(forest, s.anyRoom(4, cooperative)).Name(), "inn")
		bo = s.Join(forest, s.friend("pair", 2))
	})
	must(t, err)
	if ada.Name() != bo.Name() || ada.Name() == "inn" {
		t.Errorf("the friends are in %s and %s", ada.Name(), bo.Name())
	}
}

func TestAGroupThatIsNeverWholeLandsNowhere(t *testing.T) {
	s := newLobby(t)
	inn := s.host("inn", cooperative)
	s.Settle()
	before, _ := s.lab.Server().Rooms().Memory()
	began := s.lab.Now()
	_, err := s.meanwhile(s.friend("trio", 3), time.Second, func() {
		_, err := s.TryJoin(forest, s.friend("trio", 2))
		wantError(t, err, warren.ErrRefused, "GroupSize")
		_, err = s.lab.JoinTogether(forest, s.friend("trio", 3), s.friend("a guess", 3))
		wantError(t, err, warren.ErrNoRoom, "only 1 of this group of 3")
	})
	wantError(t, err, warren.ErrNoRoom, "only 2 of this group of 3")
	if waited := s.lab.Now() - began; waited < 30*time.Second || waited > 35*time.Second {
		t.Errorf("they waited %v", waited)
	}
	want(t, "members of the inn", len(inn.Members()), 1)
	if after, _ := s.lab.Server().Rooms().Memory(); after > before+16<<10 {
		t.Errorf("the server counted %d bytes before, and %d after", before, after)
	}
}

func TestAFriendWhoGivesUpIsNotCounted(t *testing.T) {
	s := newLobby(t)
	quitter := s.lab.NewMember()
	quitter.Meanwhile = func() {
		s.Run(time.Second)
		quitter.BreakStream()
	}
	if _, err := quitter.Join(forest, s.friend("pair", 2)); err == nil {
		t.Fatal("one of a pair joined alone")
	}
	s.Run(time.Second)
	began := s.lab.Now()
	if s.together(s.friend("pair", 2), s.friend("pair", 2)); s.lab.Now()-began > time.Second {
		t.Errorf("the pair took %v", s.lab.Now()-began)
	}
}

func TestAGroupThatLosesARaceForSeatsMovesOnTogether(t *testing.T) {
	s := newLobby(t)
	inn := s.host("inn", cooperative)
	s.host("inn", cooperative)
	s.Settle()
	inn.OnMember(func(m warren.Member, _ warren.Presence) {
		if m.Name == "pair" {
			t.Error("one of the pair entered the inn")
		}
	})
	slow := s.lab.NewMember()
	slow.Down.Lag = 2 * time.Second // so only its friend is at the door when a stranger comes by name
	var bo *warren.Room
	slow.Meanwhile = func() {
		var err error
		bo, err = s.meanwhile(s.friend("pair", 2), time.Second, func() { s.host("inn", nil) })
		must(t, err)
	}
	ada, err := slow.Join(forest, s.friend("pair", 2))
	must(t, err)
	want(t, "bo's room", bo.Name(), ada.Name())
	s.Settle()
	want(t, "members of the inn", len(inn.Members()), 3)
}

func TestAModeratorAdmitsAllOfAGroupOrNone(t *testing.T) {
	s := newLobby(t)
	s.settings.Moderated = true
	keep := s.host("keep", cooperative)
	keep.OnKnock(func(k warren.Knock) {
		if k.Name == "lout" {
			must(t, k.Refuse("not you"))
		} else {
			must(t, k.Admit())
		}
	})
	lout := s.friend("pair", 2)
	lout.Name = "lout"
	elsewhere := s.together(s.friend("pair", 2), lout)
	s.Settle()
	if elsewhere == "keep" || len(keep.Members()) != 1 {
		t.Fatalf("the pair is in %s, and the keep has %v", elsewhere, roster(keep))
	}
	want(t, "a trio's room", s.together(slices.Repeat([]warren.JoinOptions{s.friend("trio", 3)}, 3)...), "keep")
}

func TestAGroupAvoidsARoomThatHasKickedOneOfIt(t *testing.T) {
	s := newLobby(t)
	s.settings.Moderated = true
	keep := s.host("keep", cooperative)
	lout := s.friend("pair", 2)
	lout.Room, lout.Guest = "keep", "the lout's own secret" // with a room's name it comes alone
	must(t, keep.Kick(s.Join(forest, lout).Me(), "out"))
	s.Settle()
	lout.Room = ""
	if s.together(lout, s.friend("pair", 2)) == "keep" || len(keep.Members()) != 1 {
		t.Fatalf("the keep has %v", roster(keep))
	}
}

func TestAGroupOfPlayersWithSavesJoinsATrustedGame(t *testing.T) {
	s := newLobby(t)
	game := warren.NewGame("realm")
	warren.DefineObjects[Howl](game, "purse", warren.ObjectOptions{Reach: warren.PerPlayer})
	s.Serve(game, func(*warren.Room) func(time.Duration) error { return nil })
	ada, bo := s.friend("pair", 2), s.friend("pair", 2)
	ada.Guest, bo.Guest = "the secret of ada", "the secret of bo."
	for range 2 { // the second time, their saves are in use
		rooms, err := s.lab.JoinTogether(game, ada, bo)
		must(t, err)
		want(t, "bo's room", rooms[1].Name(), rooms[0].Name())
	}
}

func TestAGroupThatCanNeverLandIsRefusedAtOnce(t *testing.T) {
	s := newLobby(t)
	for _, c := range []struct {
		spoil func(*warren.JoinOptions)
		kind  error
		words string
	}{
		{func(o *warren.JoinOptions) { o.Group = "friends" }, warren.ErrRange, "secret"},
		{func(o *warren.JoinOptions) { o.GroupSize = 0 }, warren.ErrRange, "GroupSize"},
		{func(o *warren.JoinOptions) { o.GroupSize = 17 }, warren.ErrRange, "GroupSize"},
		{func(o *warren.JoinOptions) { o.GroupSize = 5 }, warren.ErrRoomFull, "4 seats"},
		{func(o *warren.JoinOptions) { o.Settings.Labels = nil }, warren.ErrRefused, "labels"},
		{func(o *warren.JoinOptions) { o.Passphrase = "mellon" }, warren.ErrRefused, "passphrase"},
	} {
		o := s.friend("pair", 2)
		c.spoil(&o)
		_, err := s.TryJoin(forest, o)
		wantError(t, err, c.kind, c.words)
	}
	o := s.friend("pair", 2)
	o.Existing = true
	_, err := s.lab.JoinTogether(forest, o, o)
	wantError(t, err, warren.ErrNoRoom, "free seat")
	s.Join(forest, s.friend("alone", 1))
}
