package console_test

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/room/player"
	"github.com/warren/warren/server"
)

const (
	adasSecret = "what ada's game has kept"
	bosSecret  = "what bo's game has kept"
)

// newTrustedStage has a process whose masters ban whoever shouts, for that reason.
func newTrustedStage(t *testing.T) *stage {
	s := newStage(t, server.Config{Trusted: []string{"caves"}})
	served := make(chan error)
	go func() {
		served <- warren.Serve(t.Context(), s.server.URL(), caves, warren.ServeOptions{MaxZones: 1, Logger: slog.New(slog.DiscardHandler)},
			func(r *warren.Room) func(time.Duration) error {
				var failure error
				shouts.On(r, func(m warren.Message[shout]) { failure = r.Ban(m.From, 3*time.Hour, m.Value.Text) })
				return func(time.Duration) error { return failure }
			})
	}()
	t.Cleanup(func() { must(t, <-served) })
	s.untilServed()
	return s
}

// untilServed comes before a join, which waits only so long for a process.
func (s *stage) untilServed() {
	s.until("the process counts", func() bool { return s.scrape()["warren_serving_processes"] == 1 })
}

// banBo leaves ada in the room.
func (s *stage) banBo() {
	s.join(warren.JoinOptions{Room: oddRoom, Name: "ada", Guest: adasSecret})
	bo := s.join(warren.JoinOptions{Room: oddRoom, Name: forgery, Guest: bosSecret})
	s.do(func() { must(s.t, shouts.Send(bo.Room, warren.ToMaster(), shout{Text: markup})) })
	if err := s.ending(bo); !errors.Is(err, warren.ErrRefused) {
		s.t.Fatalf("bo's room ended with %v", err)
	}
}

func TestMastersAndTheirProcessesAreShown(t *testing.T) {
	t.Parallel()
	s := newTrustedStage(t)
	s.join(warren.JoinOptions{Room: "friday", Guest: adasSecret})
	type room struct {
		Members []struct{ Subject string }
		Posts   []struct {
			Process string
			Frame   float64
		}
	}
	r := await(s, "/api/room?"+ref("friday"), func(r room) bool { return len(r.Posts) == 1 && r.Posts[0].Frame > 0 })
	if len(r.Members) != 1 || r.Members[0].Subject != player.Guest(adasSecret) {
		t.Errorf("the members are %+v, want ada alone, with her subject", r.Members)
	}
	type process struct {
		Name, Game, From string
		Zones            int
		Full             bool
	}
	await(s, "/api/server", func(all struct{ Processes []process }) bool {
		return len(all.Processes) == 1 && all.Processes[0] == process{r.Posts[0].Process, "caves", "127.0.0.1", 1, true}
	})
	s.until("the master counts", func() bool {
		m := s.scrape()
		return m["warren_masters"] == 1 && m["warren_zones_without_master"] == 0 && m["warren_longest_master_frame_seconds"] > 0
	})
}

func TestAZoneWithoutAMasterIsCounted(t *testing.T) {
	t.Parallel()
	s := newStage(t, server.Config{Trusted: []string{"caves"}})
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() {
		served <- warren.Serve(ctx, s.server.URL(), caves, warren.ServeOptions{}, func(*warren.Room) func(time.Duration) error { return nil })
	}()
	s.untilServed()
	s.join(warren.JoinOptions{Room: "friday"})
	stop()
	must(t, <-served)
	s.until("the zone counts", func() bool {
		m := s.scrape()
		return m["warren_zones_without_master"] == 1 && m["warren_masters"]+m["warren_serving_processes"] == 0
	})
}

func TestBansAreListedAndLifted(t *testing.T) {
	t.Parallel()
	s := newTrustedStage(t)
	s.banBo()
	type bans struct {
		Bans []struct{ Ref, Name, Subject, Reason string }
	}
	b := await(s, "/api/bans?filter=ONERROR", func(b bans) bool { return len(b.Bans) == 1 }).Bans[0]
	if b.Name != forgery || b.Subject != player.Guest(bosSecret) || b.Reason != markup {
		t.Errorf("the ban is %+v", b)
	}
	await(s, "/api/bans?filter=nobody", func(b bans) bool { return len(b.Bans) == 0 })
	s.expect("POST", "/api/lift?ban="+url.QueryEscape(player.SaveKey("caves", player.Guest(adasSecret))), 404)
	s.expect("POST", "/api/lift?"+b.Ref, 200)
	s.expect("POST", "/api/lift?"+b.Ref, 404)
	s.join(warren.JoinOptions{Room: oddRoom, Guest: bosSecret})
	if log := s.log.String(); !strings.Contains(log, `msg="done from the console" action=lift`) || strings.Contains(log, bosSecret) {
		t.Errorf("the log is:\n%s", log)
	}
}
