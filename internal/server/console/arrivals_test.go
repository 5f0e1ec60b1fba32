package console_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

type (
	item struct {
		Type, Value string
		Of, Index   int
	}
	arrival struct {
		From      int
		Fate, Why string
		Event     struct {
			Sort, Name, Value string
			Pair              uint32
			To                []int
		}
		Commit struct{ Objects []item }
	}
	inventory struct {
		Objects         []item
		Matched, Hidden int
	}
)

func (a arrival) String() string {
	return strings.Join(strings.Fields(fmt.Sprint(a.From, " ", a.Event.Sort, " ", a.Event.Name, " ", a.Event.To, " ", a.Event.Value, " ", a.Commit.Objects, " ", a.Fate, " ", a.Why)), " ")
}

// reveal returns the parameter that shows a room's private values.
func (s *stage) reveal(room string) string {
	var reply struct{ Pass string }
	must(s.t, json.Unmarshal([]byte(s.expect("POST", "/api/reveal?"+ref(room), 200)), &reply))
	return "&pass=" + reply.Pass
}

// haggle has bo ask ada for one price that she gives and one that she does not.
func (s *stage) haggle(ada, bo *member) {
	s.do(func() {
		prices.On(ada.Room, func(m warren.Message[note], answer func(note, error)) {
			if m.Value.Text == "secret sword" {
				answer(note{"secret 30 gold"}, nil)
			} else {
				answer(note{}, errors.New("secret: sold out"))
			}
		})
		must(s.t, prices.Ask(bo.Room, warren.To(ada.Me()), note{"secret sword"}, nil))
		must(s.t, prices.Ask(bo.Room, warren.To(ada.Me()), note{"secret shield"}, nil))
	})
}

func TestWhatArrivesIsListedWithItsFate(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{})
	ada := s.join(warren.JoinOptions{Room: "friday", Settings: hub})
	bo := s.join(warren.JoinOptions{Room: "friday"})
	path := "/api/arrivals?" + ref("friday") + s.reveal("friday")
	s.expect("GET", path, 200)

	never := spawn(s, ada, goblins, goblin{}).ID() + 1
	s.haggle(ada, bo)
	s.do(func() {
		must(t, shouts.Send(bo.Room, warren.ToAll(), shout{Loud: true, Text: "hello"}))
		must(t, shouts.Send(bo.Room, warren.ToAll(), shout{Text: strings.Repeat("a", 5000)}))
		must(t, shouts.Send(bo.Room, warren.ToOwner(1<<52), shout{}))
	})
	s.do(func() { must(t, shouts.Send(bo.Room, warren.ToOwner(never), shout{})) })
	s.commit(bo, forecast.Put(3, weather{Rain: true}))
	want := []string{
		`2 request price [1] Text: "secret sword" [] taken`,
		`2 request price [1] Text: "secret shield" [] taken`,
		`1 answer price [2] Text: "secret 30 gold" [] taken`,
		`1 refusal price [2] "secret: sold out" [] taken`,
		`2 event shout [1] Loud: true, Text: "hello" [] taken`,
		`2 event shout [1] (5003 bytes, not shown) [] taken`,
		`2 command shout [] Loud: false, Text: "" [] dropped its entity is gone`,
		`2 command shout [1] Loud: false, Text: "" [] taken the server has no such entity, and its spawner drops the command if it is gone`,
		`2 [] [{forecast Rain: true 0 3}] taken`,
	}
	var pairs []uint32
	await(s, path, func(got []arrival) bool {
		pairs = nil
		for _, line := range want {
			if i := slices.IndexFunc(got, func(a arrival) bool { return a.String() == line }); i >= 0 {
				pairs = append(pairs, got[i].Event.Pair)
			}
		}
		return len(pairs) == len(want)
	})
	if pairs[0] != pairs[2] || pairs[1] != pairs[3] || pairs[0] == pairs[1] {
		t.Errorf("the requests and answers are paired as %v", pairs[:4])
	}
}

func TestPrivateValuesNeedAPassWhichIsLogged(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{})
	ada := s.join(warren.JoinOptions{Room: "friday", Settings: hub, Guest: adasSecret})
	bo := s.join(warren.JoinOptions{Room: "friday"})
	s.join(warren.JoinOptions{Room: "monday"})
	room := "?zone=0&" + ref("friday")
	s.expect("GET", "/api/arrivals"+room, 200)

	ghost := spawn(s, ada, wraiths, wraith{Plan: "secret plan"})
	thief := spawn(s, ada, goblins, goblin{Pos: warren.Vec2{X: 123.25}, Title: "secret thief"})
	s.haggle(ada, bo)
	s.do(func() {
		must(t, thief.ShowOnly())
		must(t, shouts.Send(ada.Room, warren.To(bo.Me()), shout{Text: "secret whisper"}))
		must(t, shouts.Send(bo.Room, warren.ToOwner(ghost.ID()), shout{Text: "secret command"}))
	})
	s.commit(ada, diaries.Put(987654, note{"secret diary"}), moods.Put(0, note{"secret mood"}))

	everything := func(pass string) (all string) {
		for _, path := range []string{"arrivals" + room, "objects" + room, "map" + room, fmt.Sprint("entity", room, "&id=", ghost.ID()), fmt.Sprint("entity", room, "&id=", thief.ID())} {
			_, body, _ := s.request("GET", "/api/"+path+pass)
			all += body
		}
		return all
	}
	secrets := []string{
		"secret plan", "secret thief", ",123.25,", "secret sword", "secret 30 gold", "secret: sold out",
		"secret whisper", "secret command", "secret diary", ":987654,", "secret mood",
	}
	if strings.Contains(s.log.String(), "from the console") {
		t.Errorf("something is logged already:\n%s", &s.log)
	}
	pass := s.reveal("friday")
	if line := `msg="done from the console" action=reveal-private-values game=caves room=friday`; strings.Count(s.log.String(), line) != 1 {
		t.Errorf("the log lacks %s:\n%s", line, &s.log)
	}
	s.until("a pass shows every secret", func() bool {
		all := everything(pass)
		return !slices.ContainsFunc(secrets, func(secret string) bool { return !strings.Contains(all, secret) })
	})
	await(s, "/api/map"+room, func(sk struct{ Hidden int }) bool { return sk.Hidden == 1 })
	for _, other := range []string{"", "&pass=guess", s.reveal("monday")} {
		all := everything(other) + s.log.String()
		for _, secret := range secrets {
			if strings.Contains(all, secret) {
				t.Errorf("with %q, %q is served or logged", other, secret)
			}
		}
	}

	s.expect("POST", "/api/delete"+room, 200)
	s.commit(s.join(warren.JoinOptions{Room: "friday"}), diaries.Put(0, note{"secret diary"}))
	await(s, "/api/objects"+room+pass, func(i inventory) bool { return i.Hidden == 1 && len(i.Objects) == 0 })
}

func TestObjectsArePagedAndSearched(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{})
	ada := s.join(warren.JoinOptions{Room: "friday"})
	for i := range 1200 {
		s.do(func() { must(t, ada.Commit(nil, forecast.Put(2*i, weather{Rain: true}))) })
	}
	s.commit(ada, diaries.Put(4, note{"dear diary"}))
	pass := s.reveal("friday")
	rain := func(index int) item { return item{"forecast", "Rain: true", 0, index} }
	diary := item{"diary", `Text: "dear diary"`, 1, 4}
	for query, want := range map[string]struct {
		matched, listed int
		first, last     item
	}{
		"":                       {1200, 50, rain(0), rain(98)},
		"&skip=1000":             {1200, 50, rain(2000), rain(2098)},
		"&skip=1199" + pass:      {1201, 2, rain(2398), diary},
		"&index=4" + pass:        {2, 2, rain(4), diary},
		"&index=4&skip=1" + pass: {2, 1, diary, diary},
		"&type=Diary" + pass:     {1, 1, diary, diary},
		"&of=1" + pass:           {1, 1, diary, diary},
	} {
		got := await(s, "/api/objects?"+ref("friday")+query, func(inventory) bool { return true })
		if n := len(got.Objects); got.Matched != want.matched || n != want.listed || got.Objects[0] != want.first || got.Objects[n-1] != want.last {
			t.Errorf("%q finds %+v, want %+v", query, got, want)
		}
	}
}
