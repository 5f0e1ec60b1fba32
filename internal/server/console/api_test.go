package console_test

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

type listing struct {
	Games []struct{ Rooms, Members int }
	Rooms []struct {
		Ref, Name string
		Out       float64
	}
	Matched int
}

func TestALongListIsCutShortAndFiltered(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{})
	const rooms = 203
	for i := range rooms - 1 {
		s.join(warren.JoinOptions{Room: fmt.Sprintf("Room %03d", i), Settings: hub})
	}
	s.join(warren.JoinOptions{Room: oddRoom})
	s.join(warren.JoinOptions{Room: "Room 150"})
	all := await(s, "/api/rooms?order=members", func(l listing) bool {
		return len(l.Games) == 1 && l.Games[0].Members == rooms+1 && l.Rooms[0].Out > 0
	})
	if len(all.Rooms) != 200 || all.Matched != rooms || all.Rooms[0].Name != "Room 150" {
		t.Errorf("%d rooms are listed of %d, the first being %+v", len(all.Rooms), all.Matched, all.Rooms[0])
	}
	await(s, "/api/rooms?filter=room+20", func(l listing) bool { return len(l.Rooms) == 2 })
	await(s, "/api/rooms?game=chess", func(l listing) bool { return l.Matched == 0 })
	odd := await(s, "/api/rooms?filter=script", func(l listing) bool { return len(l.Rooms) == 1 })
	s.expect("GET", "/api/room?"+odd.Rooms[0].Ref, 200)
	await(s, "/api/stored", func(l listing) bool {
		return l.Matched == rooms && len(l.Rooms) == 200 && l.Rooms[199].Name == "Room 198"
	})
}

type sketch struct {
	Dots, Views [][5]float64
	Within      int
}

func TestTheMapShowsEachPlaneAndAnEntitysFields(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{})
	ada := s.join(warren.JoinOptions{Room: "friday", Zone: 7, Settings: hub})
	chief := spawn(s, ada, goblins, goblin{Pos: warren.Vec2{X: 10, Y: 20}, HP: -1, Title: "chief\n", Loot: []uint16{3, 500}})
	flier := spawn(s, ada, bats, bat{Pos: warren.Vec3{X: 1, Y: 2, Z: 3}})
	sky := spawn(s, ada, weathers, weather{})
	pet := spawn(s, ada, goblins, goblin{})
	s.do(func() {
		ada.SetView(warren.Rect{Max: warren.Vec2{X: 64, Y: 32}})
		must(t, pet.Follow(warren.Following{Leader: chief.ID(), Offset: warren.Vec3{X: 2}}))
	})

	room := "?zone=7&" + ref("friday")
	want := [][5]float64{{float64(chief.ID()), 1, 1, 10, 20}, {float64(flier.ID()), 0, 1, 1, 3}, {float64(sky.ID()), 2, 1, 0, 0}, {float64(pet.ID()), 1, 1, 12, 20}}
	await(s, "/api/map"+room, func(sk sketch) bool {
		return slices.Equal(sk.Dots, want) && slices.Equal(sk.Views, [][5]float64{{1, 0, 0, 64, 32}})
	})
	await(s, "/api/map"+room+"&x0=5&x1=11", func(sk sketch) bool { return slices.Equal(sk.Dots, [][5]float64{want[0], want[2]}) })
	for path, parts := range map[string][]string{
		"/api/kinds" + room: {`"bat","control":"Spawner","plane":"XZ"}`, `"plane":"XY","range":[0,256]`, `"weather","control":"Spawner","plane":""`},
		fmt.Sprint("/api/entity", room, "&id=", chief.ID()): {`"Pos.Y","value":"20"`, `"HP","value":"-1"`, `"value":"\"chief\\n\""`, `"Loot","value":"[3, 500]"`},
	} {
		body := s.expect("GET", path, 200)
		for _, part := range parts {
			if !strings.Contains(body, part) {
				t.Errorf("%s lacks %s: %s", path, part, body)
			}
		}
	}
}

type (
	flow struct{ In, Out float64 }
	cost struct {
		Name                    string
		Bytes, Records, Framing flow
		Fields                  []cost
	}
	bill struct {
		Total   flow
		Relayed float64
		Types   []cost
	}
)

func TestBytesAreChargedToWhatIsSent(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{})
	ada := s.join(warren.JoinOptions{Room: "friday", Settings: hub})
	s.join(warren.JoinOptions{Room: "friday"})
	s.expect("GET", "/api/bytes?"+ref("friday"), 200)
	s.join(warren.JoinOptions{Room: "friday"}) // one who comes while it is watched
	s.pace(ada, spawn(s, ada, goblins, goblin{Pos: warren.Vec2{X: 100}}))

	// A busy server passes on only the newest of several records, and charges for an event before it has left. So all that is in proportion is waited for.
	var shouted cost
	b := await(s, "/api/bytes?"+ref("friday"), func(b bill) bool {
		if len(b.Types) != 2 {
			return false
		}
		walked := b.Types[1]
		shouted = b.Types[0]
		return shouted.Name == "shout" && walked.Name == "goblin" && walked.Records.In >= 8 && walked.Records.Out > walked.Records.In &&
			walked.Fields[0].Name == "Pos.X" && walked.Framing.Out > 0 && b.Total.Out > shouted.Bytes.Out+walked.Bytes.Out
	})
	// Ten bytes and a length of six bits, to each of two others.
	n := shouted.Records.In
	if text := shouted.Fields[0]; text.Name != "Text" || text.Bytes != (flow{10.75 * n, 2 * 10.75 * n}) || b.Relayed != 0 {
		t.Errorf("the shouts cost %+v, and %v was relayed", shouted, b.Relayed)
	}
}

func TestAMeshsEventsAreOnlyRelayed(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{})
	ada := s.join(warren.JoinOptions{Room: "friday", RelayOnly: true})
	s.join(warren.JoinOptions{Room: "friday"})
	s.expect("GET", "/api/arrivals?"+ref("friday"), 200)
	s.expect("GET", "/api/bytes?"+ref("friday"), 200)
	s.pace(ada, spawn(s, ada, goblins, goblin{Pos: warren.Vec2{X: 100}}))
	b := await(s, "/api/bytes?"+ref("friday"), func(b bill) bool { return b.Relayed > 300 && len(b.Types) > 0 })
	if len(b.Types) != 1 || b.Types[0].Name != "goblin" {
		t.Errorf("the server measured %+v, want only its copy of the goblin", b.Types)
	}
	s.commit(ada, forecast.Put(0, weather{Rain: true}))
	if got := s.expect("GET", "/api/arrivals?"+ref("friday"), 200); strings.Contains(got, "shout") || !strings.Contains(got, "forecast") {
		t.Errorf("the arrivals are %s, want the commit and no shout", got)
	}
}

// furnish makes a room that is stored with a forecast of rain.
func (s *stage) furnish(room string) *member {
	m := s.join(warren.JoinOptions{Room: room})
	s.commit(m, forecast.Put(0, weather{Rain: true}))
	return m
}

func (s *stage) commit(m *member, edits ...warren.Edit) {
	s.t.Helper()
	var done bool
	s.do(func() { must(s.t, m.Commit(func(err error) { done = err == nil }, edits...)) })
	s.until("the commit is done", func() (ok bool) {
		s.do(func() { ok = done })
		return ok
	})
}

func (s *stage) wantDeleted(room string) {
	s.t.Helper()
	if _, err := warren.Join(s.t.Context(), s.server.URL(), caves, warren.JoinOptions{Room: room, Existing: true}); !errors.Is(err, warren.ErrNoRoom) {
		s.t.Errorf("joining %q: %v, want ErrNoRoom", room, err)
	}
}

func TestKickCloseAndDeleteAreDoneAndLogged(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{Data: t.TempDir()})
	ada, bo := s.furnish(oddRoom), s.join(warren.JoinOptions{Room: oddRoom})

	s.expect("POST", "/api/kick?member=2&reason="+url.QueryEscape(forgery)+"&"+ref(oddRoom), 200)
	if err := s.ending(bo); !errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), "forged") {
		t.Errorf("bo's room ended with %v, want ErrRefused and the reason", err)
	}
	s.expect("POST", "/api/close?"+ref(oddRoom), 200)
	if err := s.ending(ada); !errors.Is(err, warren.ErrClosed) {
		t.Errorf("ada's room ended with %v, want ErrClosed", err)
	}
	cy := s.join(warren.JoinOptions{Room: oddRoom, Existing: true})
	s.do(func() {
		if !forecast.Get(cy.Room, 0).Rain {
			t.Error("closing the room lost its object")
		}
	})
	await(s, "/api/stored?filter=SCRIPT", func(l listing) bool { return l.Matched == 1 && l.Rooms[0].Ref == ref(oddRoom) })
	s.expect("POST", "/api/delete?"+ref(oddRoom), 200)
	s.wantDeleted(oddRoom)
	s.expect("POST", "/api/delete?"+ref(oddRoom), 404)

	log := s.log.String()
	for _, action := range []string{"kick", "close", "delete"} {
		if line := fmt.Sprintf(`msg="done from the console" action=%s game=caves room=%q`, action, oddRoom); !strings.Contains(log, line) {
			t.Errorf("the log lacks %s:\n%s", line, log)
		}
	}
	if strings.Contains(log, "\nlevel=ERROR") || !strings.Contains(log, "failed from the console") {
		t.Errorf("the log has a forged line, or lacks the failure:\n%s", log)
	}
}

func TestABadRequestIsToldWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{})
	s.join(warren.JoinOptions{Room: "friday"})
	friday := "&" + ref("friday")
	for _, c := range []struct {
		route  string
		status int
		cause  string
	}{
		{"GET /api/room?game=caves", 400, `room is ""`},
		{"GET /api/room?" + ref("monday"), 404, `"monday"`},
		{"GET /api/rooms?order=size", 400, `order is "size"`},
		{"GET /api/map?zone=4294967296" + friday, 400, "below 2^32"},
		{"GET /api/map?zone=0&x0=NaN" + friday, 400, `x0 is "NaN"`},
		{"GET /api/map?zone=9&x0=Inf" + friday, 200, `"dots":[]`},
		{"GET /api/entity?id=5" + friday, 404, "no entity 5"},
		{"POST /api/kick?member=-1" + friday, 400, `member is "-1"`},
		{"POST /api/kick?member=9" + friday, 404, "member 9"},
		{"POST /api/kick?member=1&reason=" + strings.Repeat("x", 1025) + friday, 400, "limit is 1024"},
		{"POST /api/close?" + ref("monday"), 404, "monday"},
		{"GET /api/objects?index=-1" + friday, 400, `index is "-1"`},
		{"GET /api/arrivals?after=soon" + friday, 400, `after is "soon"`},
		{"GET /api/map?zone=0&life=old" + friday, 410, "started again"},
		{"POST /api/reveal?" + ref("monday"), 404, "monday"},
		{"POST /api/kick?member=1&life=old" + friday, 409, "started again"},
		{"POST /api/close?life=old" + friday, 409, "started again"},
		{"POST /api/delete?life=old" + friday, 409, "started again"},
		{"POST /api/delete?life=none" + friday, 409, "someone has joined"},
		{"POST /api/delete?room=friday", 400, `game is ""`},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		if status, body, _ := s.request(method, path); status != c.status || !strings.Contains(body, c.cause) {
			t.Errorf("%s: %d %q, want %d with %q", c.route, status, body, c.status, c.cause)
		}
	}
}
