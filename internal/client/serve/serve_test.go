package serve_test

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/internal/server/store"
)

var inn = warren.NewGame("inn")

// A scene is a process with room for one zone, and a player in that.
type scene struct {
	*virtual.Network
	process *virtual.Serving
	log     strings.Builder
	begun   int
}

func newScene(t *testing.T) *scene {
	s := &scene{Network: virtual.New(t, virtual.Options{})}
	var err error
	s.process, err = s.Serve(inn, warren.ServeOptions{MaxZones: 1, Logger: slog.New(slog.NewTextHandler(&s.log, nil))},
		func(*warren.Room) func(time.Duration) error { s.begun++; return nil })
	if err != nil {
		t.Fatal(err)
	}
	s.Run(time.Second)
	s.join("friday")
	return s
}

func (s *scene) join(room string) {
	s.T().Helper()
	if _, err := s.NewMember().Join(inn, warren.JoinOptions{Room: room}); err != nil {
		s.T().Fatal(err)
	}
}

func TestAMasterWhoseRoomNoServerHasEnds(t *testing.T) {
	s := newScene(t)
	restart := s.Server().Stop()
	s.Server().Store = new(store.Memory) // as with --memory
	restart()
	s.Run(20 * time.Second)
	s.join("saturday") // which needs the process's one zone
}

func TestAMasterOutlastsAnOutageOfAnyLength(t *testing.T) {
	s := newScene(t)
	for outage := time.Second; outage < time.Minute; outage += 7300 * time.Millisecond {
		restart := s.Server().Stop()
		s.Run(outage)
		restart()
		if s.Run(5 * time.Second); s.begun != 1 {
			t.Fatalf("after an outage of %v, %d masters have begun", outage, s.begun)
		}
	}
}

func TestAProcessSaysOnceWhyItIsNoLongerTaken(t *testing.T) {
	s := newScene(t)
	restart := s.Server().Stop()
	s.Run(time.Second)
	s.Server().Trusted = nil
	restart()
	s.Run(10 * time.Second)
	if log := s.log.String(); strings.Count(log, "--trusted inn") != 1 || strings.Count(log, "\n") != 2 {
		t.Errorf("want one line for the outage and one for the refusal:\n%s", log)
	}
}

func TestAProcessThatHangsIsLetGoOf(t *testing.T) {
	s := newScene(t)
	s.process.Cut()
	s.Run(11 * time.Second)
	if left, warnings := s.Server().Rooms().Serving(), s.Server().Warnings; len(left) != 0 || !slices.Contains(warnings, "a serving process has gone silent") {
		t.Errorf("the server has the processes %v, and has logged %q", left, warnings)
	}
}
