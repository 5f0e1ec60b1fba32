package workload

import (
	"context"
	secure "crypto/rand"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/warren/warren"
)

// LoadGame is the game that Load and Churn play. Rooms of different games never meet.
const LoadGame = "warren-load"

const (
	// watchEvery is how often a guest looks at its link to the server.
	watchEvery = time.Second
	// progressLines is as many as a long run prints.
	progressLines = 60
)

var (
	errOutOfReach = errors.New("the server was out of reach")
	errGap        = errors.New("reliable events were missed")
)

// A stamp says when it was made, since the run began. All the bots share that clock.
type stamp struct{ At int64 }

// A venue is what the guests of one run share. Unlike the bots of a
// benchmark, guests come and go, count errors and play on, and time what they do.
type venue struct {
	Options
	name   string
	url    string
	prefix string // of rooms and subjects; never seeded, so that no two runs share one
	began  time.Time
	frame  time.Duration
	// probeEvery is the mean time between one guest's probes.
	probeEvery time.Duration
	log        logbook

	game    *warren.Game
	pings   *warren.Event[stamp]
	beacons *warren.Kind[stamp]
	scores  *warren.Objects[score]
}

func newVenue(name, url string, o Options, frame, probeEvery time.Duration) *venue {
	const randomLetters = 10 // 50 bits
	g := warren.NewGame(LoadGame)
	return &venue{
		Options: o, name: name, url: url, began: time.Now(), frame: frame, probeEvery: probeEvery,
		prefix:  "load-" + strings.ToLower(secure.Text()[:randomLetters]) + "-",
		log:     logbook{paths: map[string]int{}, failures: map[string]*Failure{}},
		game:    g,
		pings:   warren.DefineEvent[stamp](g, "ping", warren.EventOptions{}),
		beacons: warren.DefineKind[stamp](g, "beacon", warren.KindOptions{}),
		scores:  warren.DefineObjects[score](g, "score", warren.ObjectOptions{}),
	}
}

func (v *venue) now() time.Duration { return time.Since(v.began) }

// host runs each of the functions until the run has lasted for d, or ctx has ended.
func (v *venue) host(ctx context.Context, d time.Duration, guests []func(context.Context)) (*Report, error) {
	open, cancel := context.WithCancel(ctx)
	defer time.AfterFunc(d, cancel).Stop()
	var present sync.WaitGroup
	for _, guest := range guests {
		present.Go(func() { guest(open) })
	}
	for began := v.now(); pause(open, max(progressEvery, d/progressLines)); {
		report(v.Progress, v.name, "%v of %v, %s", (v.now() - began).Round(time.Second), d, v.log.status())
	}
	seconds := v.now().Seconds()
	present.Wait()
	r := v.log.report()
	r.Workload, r.Rooms, r.Seconds, r.Interrupted = v.name, v.prefix, seconds, ctx.Err() != nil
	return r, r.Err()
}

// pause waits for d, and reports whether ctx has lasted.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// A guest plays one part, in one stay after another.
type guest struct {
	*venue
	player *player
	random *rand.Rand
}

// A stay is a guest's time in a room.
type stay struct {
	*guest
	room   *warren.Room
	beacon *warren.Entity[stamp]
	meter  meter
	frames int

	nextProbe, nextWatch time.Duration
	offlineSince         time.Duration // 0 while the server is in reach
}

func (g *guest) join(ctx context.Context, url string, o warren.JoinOptions) (*stay, error) {
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	o.Simulate = g.Network
	began := g.now()
	room, err := warren.Join(ctx, url, g.game, o)
	if err != nil {
		return nil, err
	}
	g.log.came(g.now() - began)
	s := &stay{guest: g, room: room}
	s.meter.start(began, warren.Stats{})
	s.listen()
	return s, nil
}

// listen times the other members' probes.
func (s *stay) listen() {
	arrived := func(h *histogram, sent stamp) {
		if !s.room.CatchingUp() {
			s.log.time(h, s.now()-time.Duration(sent.At))
		}
	}
	s.pings.On(s.room, func(m warren.Message[stamp]) { arrived(&s.log.event, m.Value) })
	s.beacons.OnChange(s.room, func(e *warren.Entity[stamp], _ stamp) {
		if !e.Mine() {
			arrived(&s.log.update, e.Value())
		}
	})
	s.room.OnGap(func() { s.log.fail("playing", errGap) })
}

// play runs frames for d, or until ctx ends. It reports whether the room lasted.
func (s *stay) play(ctx context.Context, d time.Duration) bool {
	began := s.now()
	s.nextProbe, s.nextWatch = began+upTo(s.random, s.probeEvery), began+upTo(s.random, watchEvery)
	err := s.enter(began)
	for now := began; err == nil && ctx.Err() == nil && now-began < d; now = s.now() {
		err = s.step(now)
		time.Sleep(now + about(s.random, s.frame) - s.now())
	}
	s.meter.read(s.now(), s.room.Stats())
	s.log.went(&s.meter, s.frames)
	s.noteOnline(s.now(), true)
	s.log.fail("playing", err)
	return err == nil
}

func (s *stay) enter(now time.Duration) (err error) {
	if err = s.room.Update(); err != nil {
		return err
	}
	if s.beacon, err = s.beacons.Spawn(s.room, stamp{}); err != nil {
		return err
	}
	return s.player.enter(s.room, now)
}

func (s *stay) step(now time.Duration) error {
	s.frames++
	if now >= s.nextProbe { // before Update, which sends it
		s.nextProbe = now + about(s.random, s.probeEvery)
		s.probe(now)
	}
	if err := s.room.Update(); err != nil {
		return err
	}
	s.noteOnline(now, s.room.Online())
	if now >= s.nextWatch {
		s.nextWatch = now + watchEvery
		s.meter.read(now, s.room.Stats())
		if rtt := s.meter.last.Server.RTT; rtt > 0 && s.offlineSince == 0 {
			s.log.time(&s.log.roundTrip, rtt)
		}
	}
	return s.player.play(s.room, now, false)
}

func (s *stay) noteOnline(now time.Duration, online bool) {
	switch {
	case !online && s.offlineSince == 0:
		s.offlineSince = now
		s.log.fail("playing", errOutOfReach)
	case online && s.offlineSince != 0:
		s.log.time(&s.log.outage, now-s.offlineSince)
		s.offlineSince = 0
	}
}

// probe sends an event to one other member, changes some state, and commits.
func (s *stay) probe(now time.Duration) {
	sent := stamp{int64(now)}
	others := slices.DeleteFunc(s.room.Members(), func(m warren.Member) bool { return m.Away || m.ID == s.room.Me() })
	if len(others) > 0 {
		s.log.fail("sending", s.pings.Send(s.room, warren.To(others[s.random.IntN(len(others))].ID), sent))
	}
	s.log.fail("updating", s.beacon.Set(sent))
	s.log.fail("committing", s.room.Commit(func(err error) {
		if s.log.fail("committing", err); err == nil {
			s.log.time(&s.log.commit, s.now()-now)
		}
	}, s.scores.Change(0, func(v *score) error { v.Points++; return nil })))
}
