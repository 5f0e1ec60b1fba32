package orders_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/orders/internal/skirmish"
)

// The fixture was recorded by a member who joined late, was repaired and jumped
// ahead. Every later release must replay it to this end.
const (
	fixture    = "testdata/skirmish-1.match"
	fixtureEnd = "turn 725: f81a5bc9cba296f5b71145cb0d7b71405cb65dace7c91ba16bf30417e6672d0b"
)

func readFixture(t testing.TB) []byte {
	data, err := os.ReadFile(fixture)
	must(t, err)
	return data
}

func replayError[S orders.Simulation](rules *orders.Rules[S], data []byte, sim S) (err error) {
	for _, err = range rules.Replay(bytes.NewReader(data), sim) {
	}
	return err
}

// wantReplay fails unless the recording has turns in rising order up to the last, each as it was played.
func (s *scene) wantReplay(from io.Reader, except func(turn uint64) bool) (turns int) {
	s.t.Helper()
	var field skirmish.Field
	var last uint64
	for turn, err := range skirmish.Rules.Replay(from, &field) {
		must(s.t, err)
		if turn.Number <= last || hash(s.t, &field) != s.hashes[turn.Number] && !except(turn.Number) {
			s.t.Fatalf("turn %d, after %d, is not as it was played", turn.Number, last)
		}
		last, turns = turn.Number, turns+1
	}
	if last != uint64(len(s.hashes)) {
		s.t.Fatalf("the replay ended at turn %d of %d", last, len(s.hashes))
	}
	return turns
}

func none(uint64) bool { return false }

func TestARecordingReplaysToTheSameHashes(t *testing.T) {
	s := newScene(t, warren.Mesh, rough)
	ada, bo, cy := s.join(), s.join(), s.join()
	file, err := os.Create(filepath.Join(t.TempDir(), "match"))
	must(t, err)
	defer func() { must(t, file.Close()) }()
	must(t, ada.Record(file))
	var midTurn, whileWrong bytes.Buffer
	bo.wrongAt, cy.wrongAt = 33, 101
	bo.field.AfterStep = func(turn orders.Turn) {
		if bo.afterStep(turn); turn.Number == 15 {
			must(t, bo.Record(&midTurn))
		}
	}
	for !cy.wrong {
		s.Run(50 * ms)
	}
	must(t, cy.Record(&whileWrong))
	s.Run(5 * time.Second)
	thaw := s.Freeze(bo.room)
	s.Run(50 * time.Second)
	thaw()
	s.Run(5 * time.Second)
	s.finish(ada, bo, cy)

	_, err = file.Seek(0, io.SeekStart)
	must(t, err)
	if n := s.wantReplay(file, none); n != len(s.hashes) {
		t.Errorf("a recording from the start has %d of %d turns", n, len(s.hashes))
	}
	if n := s.wantReplay(&midTurn, none); n > len(s.hashes)-200 {
		t.Errorf("the recording of a member who jumped has %d of %d turns", n, len(s.hashes))
	}
	s.wantReplay(&whileWrong, func(turn uint64) bool { return turn < 140 })
}

// A smallDisk fails once it has taken so many bytes.
type smallDisk struct{ room int }

var errDiskFull = errors.New("the disk is full")

func (d *smallDisk) Write(data []byte) (int, error) {
	if d.room -= len(data); d.room < 0 {
		return 0, errDiskFull
	}
	return len(data), nil
}

func TestAFailedWriteStopsOnlyTheRecording(t *testing.T) {
	s := newScene(t, warren.Hub, wired)
	var log bytes.Buffer
	s.options.Logger = slog.New(slog.NewTextHandler(&log, nil))
	ada := s.join()
	wantError(t, ada.Record(&smallDisk{}), errDiskFull, "recording")
	log.Reset()
	must(t, ada.Record(&smallDisk{500}))
	s.Run(10 * time.Second)
	wantError(t, ada.Record(nil), errDiskFull, "at turn")
	if n := strings.Count(log.String(), errDiskFull.Error()); n != 1 {
		t.Errorf("it was logged %d times: %s", n, &log)
	}

	var recording bytes.Buffer
	must(t, ada.Record(&recording))
	s.Run(time.Second)
	must(t, ada.Record(nil))
	size := recording.Len()
	if s.finish(ada); recording.Len() != size {
		t.Error("it went on recording")
	}
	must(t, replayError(skirmish.Rules, recording.Bytes(), new(skirmish.Field)))
}

func TestEveryCutIsNoticed(t *testing.T) {
	s := newScene(t, warren.Hub, wired)
	var recording bytes.Buffer
	must(t, s.join().Record(&recording))
	s.Run(3 * time.Second)
	for n := 1; n < recording.Len(); n++ {
		wantError(t, replayError(skirmish.Rules, recording.Bytes()[:n], new(skirmish.Field)), io.ErrUnexpectedEOF, "truncated")
	}
}

func TestAReplayNamesWhatDoesNotFit(t *testing.T) {
	data := readFixture(t)
	wantError(t, replayError(skirmish.Rules, []byte("GIF89a and so on"), new(skirmish.Field)), nil, "not a recording")
	wantError(t, replayError(piling, data, new(heap)), warren.ErrSchema, "other rules")

	slower := orders.Define[*skirmish.Field](warren.NewGame("skirmish"), "skirmish", orders.Options{Turn: 300 * ms})
	wantError(t, replayError(slower, data, new(skirmish.Field)), warren.ErrSchema, "other rules")

	changed := new(skirmish.Field)
	changed.AfterStep = func(turn orders.Turn) {
		if turn.Number == 655 {
			changed.Luck.Uint64()
		}
	}
	wantError(t, replayError(skirmish.Rules, data, changed), nil, "after turn 660 the simulation has hash")
}

func TestTheFixtureStillReplays(t *testing.T) {
	var field skirmish.Field
	var last uint64
	for turn, err := range skirmish.Rules.Replay(bytes.NewReader(readFixture(t)), &field) {
		must(t, err)
		last = turn.Number
	}
	if got := fmt.Sprintf("turn %d: %x", last, hash(t, &field)); got != fixtureEnd {
		t.Fatalf("got %s, want %s", got, fixtureEnd)
	}
}

func TestOtherPlatformsReplayToTheSameHash(t *testing.T) {
	need.OtherPlatforms(t, func(t *testing.T, p need.Platform) {
		run := p.Command(t, []string{"build", "./testdata/replay"})
		file, err := os.Open(fixture)
		must(t, err)
		run.Stdin = file
		out, err := run.CombinedOutput()
		if err = cmp.Or(err, file.Close()); err != nil || strings.TrimSpace(string(out)) != fixtureEnd {
			t.Fatalf("got %s (%v), want %s", out, err, fixtureEnd)
		}
	})
}
