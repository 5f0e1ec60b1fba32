package console_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/server/edge"
	"github.com/warren/warren/server"
)

// scrape returns Warren's own series.
func (s *stage) scrape() map[string]float64 {
	s.t.Helper()
	series := map[string]float64{}
	for line := range strings.Lines(s.expect("GET", "/metrics", 200)) {
		if name, text, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(name, "warren_") {
			value, err := strconv.ParseFloat(text, 64)
			must(s.t, err)
			series[name] = value
		}
	}
	return series
}

func TestMetricsCountPlayAndKeepItWhenRoomsClose(t *testing.T) {
	s := newStage(t, server.Config{MaxRooms: 2})
	ada := s.join(warren.JoinOptions{Room: markup, Name: markup, Settings: hub})
	bo := s.join(warren.JoinOptions{Room: markup})
	s.join(warren.JoinOptions{Room: "mesh"})
	if _, err := warren.Join(t.Context(), s.server.URL(), caves, warren.JoinOptions{Room: "third"}); err == nil {
		t.Fatal("a room beyond the limit was made")
	}
	s.pace(ada, spawn(s, ada, goblins, goblin{Pos: warren.Vec2{X: 100}}))
	s.do(func() { must(t, shouts.Send(bo.Room, warren.ToOwner(1<<52), shout{})) })

	var last map[string]float64
	rising := func() map[string]float64 {
		now := s.scrape()
		for name, before := range last {
			if strings.Contains(name, "_total") && now[name] < before {
				t.Errorf("%s fell from %v to %v", name, before, now[name])
			}
		}
		last = now
		return now
	}
	s.until("three members play over UDP, and a command is dropped", func() bool {
		m := rising()
		return m[`warren_members{path="udp"}`] == 3 && m["warren_entities"] == 1 && m[`warren_drops_total{cause="gone"}`] == 1 &&
			m["warren_tick_duration_seconds_count"] > 0
	})
	for name, least := range map[string]float64{
		`warren_rooms{mode="hub"}`: 1, `warren_rooms{mode="mesh"}`: 1, `warren_connections`: 3, `warren_store_bytes`: 1,
		`warren_refusals_total{limit="rooms"}`: 1, `warren_bytes_total{direction="in"}`: 3000, `warren_packets_total{direction="out"}`: 3,
		`warren_tick_lateness_seconds_bucket{le="+Inf"}`: 1,
	} {
		s.until(fmt.Sprint(name, " is at least ", least), func() bool { return rising()[name] >= least })
	}
	docs, err := os.ReadFile("../../../docs/operating/console.md")
	must(t, err)
	for name := range last {
		family, _, _ := strings.Cut(name, "{")
		if before, _, histogram := strings.Cut(family, "_seconds_"); histogram {
			family = before + "_seconds"
		}
		if !strings.Contains(string(docs), "`"+family+"`") || strings.Contains(name, "caves") || strings.Contains(name, "img") {
			t.Errorf("%s is not documented, or holds a name", name)
		}
	}

	s.expect("POST", "/api/kick?member=2&"+ref(markup), 200)
	s.until("bo has left", func() bool { return rising()[`warren_members{path="udp"}`] == 2 })
	s.expect("POST", "/api/close?"+ref(markup), 200)
	s.until("the hub has closed", func() bool { return rising()[`warren_rooms{mode="hub"}`] == 0 })
}

func TestEveryRefusalAndDropHasASeriesFromTheStart(t *testing.T) {
	series := newStage(t, server.Config{}).scrape()
	var names []string
	for _, limit := range slices.Concat(wire.Limits, edge.Limits, []string{"jwt", "master-key"}) {
		names = append(names, `warren_refusals_total{limit="`+limit+`"}`)
	}
	for _, cause := range wire.Causes {
		names = append(names, `warren_drops_total{cause="`+string(cause)+`"}`)
	}
	for _, name := range names {
		if n, ok := series[name]; !ok || n != 0 {
			t.Errorf("%s is missing, or is %v", name, n)
		}
	}
}
