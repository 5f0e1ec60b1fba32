package stories_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/internal/path"
)

type labels = map[string]string

func newLobby(t *testing.T) *scene {
	return newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired, StoreLag: 30 * ms})
}

// anyRoom is the options of a quick join.
func (s *scene) anyRoom(seats int, with labels) warren.JoinOptions {
	o := s.options("guest")
	o.Room, o.Settings.Seats, o.Settings.Labels = "", seats, with
	return o
}

func (s *scene) host(name string, with labels) *warren.Room {
	s.t.Helper()
	o := s.anyRoom(4, with)
	o.Room = name
	return s.Join(s.game, o)
}

func (s *scene) list(g *warren.Game, o warren.ListOptions) ([]warren.Listing, error) {
	return warren.List(client.WithEnv(context.Background(), s.lab.NewMember().Env()), s.lab.Server().URL(), g, o)
}

func (s *scene) listed(o warren.ListOptions) (names []string) {
	s.t.Helper()
	page, err := s.list(s.game, o)
	must(s.t, err)
	for _, l := range page {
		names = append(names, l.Name)
	}
	return names
}

func TestTheLobbyListsOpenRoomsByTheirLabels(t *testing.T) {
	s := newLobby(t)
	cave := s.host("cave", labels{"map": "cave", "pace": "slow"})
	s.host("cave", nil)
	moor := s.host("moor", labels{"map": "moor", "pace": "slow"})
	s.host("secret", nil)
	o := s.anyRoom(2, labels{"pace": "fast"})
	o.Room, o.Passphrase, o.Settings.Moderated, o.Settings.Mode = "keep", "mellon", true, warren.Mesh
	s.Join(forest, o)

	page, err := s.list(forest, warren.ListOptions{})
	must(t, err)
	wantDeeply(t, "the lobby", page, []warren.Listing{
		{Name: "cave", Labels: labels{"map": "cave", "pace": "slow"}, Mode: warren.Hub, Seats: 4, Members: 2},
		{Name: "keep", Labels: labels{"pace": "fast"}, Seats: 2, Members: 1, Locked: true, Moderated: true},
		{Name: "moor", Labels: labels{"map": "moor", "pace": "slow"}, Mode: warren.Hub, Seats: 4, Members: 1},
	})
	wantList(t, "slow rooms", s.listed(warren.ListOptions{Labels: labels{"pace": "slow"}}), "cave", "moor")
	wantList(t, "slow moors", s.listed(warren.ListOptions{Labels: labels{"pace": "slow", "map": "moor"}}), "moor")
	wantList(t, "rooms with an empty label", s.listed(warren.ListOptions{Labels: labels{"mode": ""}}))

	must(t, moor.Leave())
	must(t, cave.SetOpen(false))
	s.Settle()
	wantList(t, "after one has emptied and one closed", s.listed(warren.ListOptions{}), "keep")
	must(t, cave.SetOpen(true))
	s.Settle()
	s.StopServer()()
	s.Settle()
	wantList(t, "after a restart", s.listed(warren.ListOptions{}), "cave", "keep")
}

func TestTheLobbyComesInPages(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{})
	var all []string
	for i := range 130 {
		all = append(all, fmt.Sprintf("%0256d", i))
		s.host(all[i], labels{"story": strings.Repeat("s", 1495)})
	}
	wantList(t, "the first page", s.listed(warren.ListOptions{}), all[:100]...)
	wantList(t, "the second", s.listed(warren.ListOptions{After: all[99]}), all[100:]...)
	wantList(t, "a short one", s.listed(warren.ListOptions{After: all[4], Limit: 2}), all[5:7]...)
	wantList(t, "a long one", s.listed(warren.ListOptions{Limit: 1000}), all...)

	_, err := s.list(forest, warren.ListOptions{Limit: -1})
	wantError(t, err, warren.ErrRange, "Limit")
	_, err = s.TryJoin(forest, s.anyRoom(0, labels{"story": strings.Repeat("s", 1496)}))
	wantError(t, err, warren.ErrTooLarge, "labels", "1500")
	s.StopServer()
	if _, err = s.list(forest, warren.ListOptions{}); err == nil {
		t.Error("a stopped server gave a list")
	}
}

func TestGamesAndTheirVersionsNeverSeeEachOthersRooms(t *testing.T) {
	s, coop := newLobby(t), labels{"mode": "coop"}
	ada := s.host("friday", coop)
	for _, other := range []*warren.Game{warren.NewGame("desert"), warren.NewGame("forest")} {
		page, err := s.list(other, warren.ListOptions{})
		must(t, err)
		want(t, "rooms listed for another game or version", len(page), 0)
		want(t, "members of its quick join's room", len(s.Join(other, s.anyRoom(4, coop)).Members()), 1)
	}
	o := s.options("bo")
	o.Existing = true
	_, err := s.TryJoin(warren.NewGame("desert"), o)
	wantError(t, err, warren.ErrNoRoom)

	// No two pairs of names make one key.
	o = s.options("cy")
	o.Room = "b/c"
	s.Join(warren.NewGame("a"), o)
	o.Room = "c"
	want(t, "members of another game's room", len(s.Join(warren.NewGame("a/b"), o).Members()), 1)
	want(t, "members of ada's", len(ada.Members()), 1)
}

func TestQuickJoinsAtOneInstantFillRooms(t *testing.T) {
	s := newLobby(t)
	rooms, err := s.lab.JoinTogether(forest, slices.Repeat([]warren.JoinOptions{s.anyRoom(4, labels{"mode": "coop"})}, 18)...)
	must(t, err)
	sizes := map[string]int{}
	for _, r := range rooms {
		sizes[r.Name()]++
	}
	wantList(t, "the rooms' sizes", slices.Sorted(maps.Values(sizes)), 2, 4, 4, 4, 4)
}

func TestAQuickJoinTakesTheFullestRoomThatFits(t *testing.T) {
	s, coop := newLobby(t), labels{"mode": "coop"}
	s.host("a", coop)
	s.host("b", labels{"mode": "coop", "map": "moor"})
	s.host("b", nil)
	closed := s.host("c", coop)
	s.host("c", nil)
	s.host("c", nil)
	must(t, closed.SetOpen(false))
	locked := s.anyRoom(4, coop)
	locked.Room, locked.Passphrase = "d", "mellon"
	for range 3 {
		s.Join(forest, locked)
	}
	s.Settle()

	o := s.anyRoom(0, coop)
	o.Existing = true
	var names []string
	for range 5 {
		names = append(names, s.Join(forest, o).Name())
	}
	wantList(t, "rooms entered", names, "b", "b", "a", "a", "a")
	_, err := s.TryJoin(forest, o)
	wantError(t, err, warren.ErrNoRoom, "labels")

	locked.Room = ""
	want(t, "members with a quick joiner who has a passphrase", len(s.Join(forest, locked).Members()), 1)
}

func TestAPrivateRoomHasACodeToReadAloud(t *testing.T) {
	s := newLobby(t)
	ada, other := s.Join(forest, s.anyRoom(0, nil)), s.Join(forest, s.anyRoom(0, nil))
	code := ada.Name()
	if !regexp.MustCompile(`^[A-Z2-9]{6}$`).MatchString(code) || code == other.Name() {
		t.Fatalf("codes %q and %q", code, other.Name())
	}
	wantList(t, "the lobby", s.listed(warren.ListOptions{}))

	o := s.options("bo")
	o.Room, o.Existing = strings.ToLower(code[:3]+"-"+code[3:]), true
	bo := s.Join(forest, o)
	want(t, "the name of bo's room", bo.Name(), code)
	s.lab.Member(ada).BreakStream()
	s.lab.Member(bo).BreakStream()
	s.Run(5 * time.Second)
	wantList(t, "members after both have reconnected", roster(ada), "guest in 0", "bo in 1")

	o.Room = ""
	_, err := s.TryJoin(forest, o)
	wantError(t, err, warren.ErrNoRoom, "Existing")
	o.Existing, o.Ticket = false, bo.Ticket()
	_, err = s.TryJoin(forest, o)
	wantError(t, err, warren.ErrNoRoom, "ticket")
}

func TestAClosedRoomAdmitsOnlyTickets(t *testing.T) {
	inEveryShapeWith(t, virtual.Options{Conditions: rough, StoreLag: 30 * ms}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		restart := s.StopServer()
		must(t, bo.SetOpen(false)) // it waits for the server
		s.Run(time.Second)
		restart()
		s.Settle()
		refused := func() {
			t.Helper()
			_, err := s.TryJoin(forest, s.options("cy"))
			wantError(t, err, warren.ErrRefused, "closed to newcomers")
		}
		refused()
		must(t, ada.Leave())
		must(t, bo.Leave())
		s.Run(5 * time.Second)
		refused()

		o := s.options("bo")
		o.Ticket = bo.Ticket()
		must(t, s.Join(forest, o).SetOpen(true))
		s.Settle()
		s.join("cy")
	})
}

func TestOnlyTheModeratorClosesAModeratedRoom(t *testing.T) {
	s := newLobby(t)
	s.settings.Moderated = true
	ada, bo := s.pair()
	wantError(t, bo.SetOpen(false), warren.ErrRefused, "moderator")

	ada.OnKnock(func(k warren.Knock) {
		must(t, ada.SetOpen(false))
		must(t, k.Admit())
	})
	_, err := s.TryJoin(forest, s.options("cy"))
	wantError(t, err, warren.ErrRefused, "closed to newcomers")
}

func TestOfflineThereIsNothingToList(t *testing.T) {
	page, err := warren.List(t.Context(), warren.Offline, forest, warren.ListOptions{})
	must(t, err)
	want(t, "rooms", len(page), 0)
}

func TestAQuickJoinGetsPastAModeratorWhoKeepsItOut(t *testing.T) {
	for story, answer := range map[string]func(warren.Knock){
		"refusing": func(k warren.Knock) { _ = k.Refuse("friends only") },
		"silent":   func(warren.Knock) {},
	} {
		t.Run(story, func(t *testing.T) {
			s, coop := newLobby(t), labels{"mode": "coop"}
			s.settings.Moderated = true
			s.host("a", coop).OnKnock(answer)
			s.host("b", coop).OnKnock(answer)
			s.settings.Moderated = false
			ada, bo := s.Join(forest, s.anyRoom(4, coop)), s.Join(forest, s.anyRoom(4, coop))
			want(t, "bo's room", bo.Name(), ada.Name())
			want(t, "its moderator", bo.Moderator(), 0)
		})
	}
}

func TestAQuickJoinPassesOverARoomOfGhosts(t *testing.T) {
	s, coop := newLobby(t), labels{"mode": "coop"}
	s.Crash(s.host("ghosts", coop))
	s.Crash(s.host("ghosts", coop))
	s.host("living", coop)
	s.Run(3 * time.Second)
	want(t, "the room entered", s.Join(forest, s.anyRoom(4, coop)).Name(), "living")
}

func TestStrangersAreRelayedUnlessBothAskToBeDirect(t *testing.T) {
	s := newMesh(t, wired)
	quick := s.anyRoom(8, labels{"mode": "coop"})
	ada := s.Join(forest, quick)
	quick.Direct = true
	bo, cy := s.Join(forest, quick), s.Join(forest, quick)
	quick.RelayOnly = true
	di := s.Join(forest, quick)
	// One who picks the room from a list gives no labels, and may not know that it has any.
	ed := s.Join(forest, warren.JoinOptions{Room: ada.Name(), Existing: true})
	everyone := []*warren.Room{ada, bo, cy, di, ed}
	s.everyoneHearsEveryone(everyone)
	s.StopServer()()
	s.Run(time.Minute)

	wantPath(t, bo, cy, "webrtc")
	for i, attempts := range []int{0, 1, 1, 0, 0} {
		want(t, fmt.Sprint("attempts by member ", i+1), len(s.lab.Member(everyone[i]).Dials), attempts)
	}
}

func TestAStrangersOfferDrawsNoAddress(t *testing.T) {
	s := newMesh(t, wired)
	s.settings.Labels = labels{"mode": "coop"}
	ada, _ := s.pair()
	s.relayOnly = true // as the liar's scene sees it; ada has not asked for that
	l := s.newLiar(ada)
	l.channel = s.lab.NewMember().DialDirect(path.DirectOptions{Offer: true}, l)
	s.Run(5 * time.Second)
	want(t, "ada's attempts", len(s.lab.Member(ada).Dials), 0)
}
