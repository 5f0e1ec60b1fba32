package bind

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/serve"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path/dial"
)

// A room is a client's, and what its host has been told of it.
type room struct {
	*worker
	game *game
	core *client.Room // nil unless the Join has succeeded

	// These are for a trusted master. The zone is nil once it has been ended.
	zone *serve.Zone
	wait func(context.Context, <-chan struct{}) error

	state, notices writer // the next reply's records
	sight
	match *match // nil until the first has started
	units uint64 // the IDs that opNewUnit has given out

	stages  []stage // that the Update under way has yet to begin
	stage   stage   // the last that it began
	staging job     // runs that stage

	step *client.Step // that the host is running, or nil

	scratch schema.Part
	clamped uint64
	warned  map[string]bool
}

func newRoom(g *game, wake func()) *room {
	r := &room{worker: newWorker(wake), game: g, sight: newSight(g), warned: map[string]bool{}}
	r.staging.run = func() error { return r.stage.run(r).err }
	go r.work(func() {
		if r.zone != nil {
			r.zone.Room.Abort()
			r.zone.End(nil, nil)
			return
		}
		if r.core == nil {
			return
		}
		if r.busy && r.waits { // the host gave up a Join that had just succeeded, so it has no ticket to the seat
			_ = r.core.Leave() // nothing is queued
		}
		r.core.Abort()
	})
	return r
}

func (r *room) join(env *client.Env, o *client.Options) (err error) {
	o.Logger = r
	if r.core, err = client.Join(r.ctx, *env, *o); err != nil {
		return err
	}
	r.showJoined()
	return nil
}

func (r *room) showJoined() {
	writeJoined(&r.state, r.core.Name, r.core.Self.ID, r.core.Ticket, r.core.Trusted(), r.core.Self.Trusted())
	r.core.Watch(r.stir)
	r.stirAll()
	r.showObjects(false)
	r.show()
}

func (r *room) serve(o op, in *reader, out *writer) error {
	paused, resumes := r.paused || len(r.stages) > 0, o == opResume || o == opResumeFailed
	switch {
	case o == opPoll && r.running():
	case r.running():
		return wire.Errorf(wire.ErrClosed, "the room is being joined or left")
	case r.core == nil:
		return wire.Errorf(wire.ErrClosed, "the room was never joined")
	case o >= firstCall:
		err := r.call(o, in)
		out.drain(&r.state)
		return err
	case r.step != nil:
		return misuse("a step is under way, and must be ended first")
	case paused && !resumes:
		return misuse("an Update or a Leave is paused for the game's handlers, and must be resumed first")
	case o == opPoll || resumes && !paused:
		return misuse("there is nothing to resume or to poll for")
	}
	if err := r.call(o, in); err != nil {
		return err
	}
	return r.proceed(o == opPoll, out)
}

// update, leave and carryOn only set things going. The work is done in proceed.

func (r *room) update() error {
	r.stages = stages[:]
	return nil
}

func (r *room) leave() error {
	if r.zone != nil {
		return r.endZone("")
	}
	r.start(job{run: r.core.Leave, waits: true})
	return nil
}

func (r *room) carryOn(a answer) error {
	if r.paused {
		r.resume(a)
	}
	return nil
}

// proceed takes the worker's job, and then an Update's stages, as far as they can go without the host.
func (r *room) proceed(polling bool, out *writer) error {
	var s stop
	if r.busy {
		var stopped bool
		if s, stopped = r.next(polling); !stopped {
			out.tag(tagWorking)
			return nil
		}
	}
	if !s.paused && len(r.stages) > 0 {
		s = r.advance()
	}
	out.drain(&r.state)
	if out.drain(&r.notices); s.paused {
		out.tag(tagPaused)
	}
	return s.err
}

// pause lets the host run its handlers for the notices so far, and answer the last if it is a question.
func (r *room) pause() ([]byte, error) {
	r.show()
	return r.ask()
}

// Warn implements client.Logger.
func (r *room) Warn(text string, _ ...any) { r.warnOnce(text) }

func (r *room) warnOnce(text string) { r.warnOnceOf(text, text) }

// warnOnceOf is for a text that may differ each time.
func (r *room) warnOnceOf(topic, text string) {
	if !r.warned[topic] {
		r.warned[topic] = true
		writeWarning(&r.state, text)
	}
}

func (r *room) refresh() error {
	posed := r.posed // an Update that is paused may have yet to publish
	r.posed = false
	r.show()
	r.posed = posed
	return nil
}

func rectOf(x1, y1, x2, y2 float64) (rect wire.Rect, ok bool) {
	rect = wire.Rect{MinX: min(x1, x2), MinY: min(y1, y2), MaxX: max(x1, x2), MaxY: max(y1, y2)}
	return rect, !math.IsNaN(rect.MinX) && !math.IsNaN(rect.MinY)
}

func (r *room) view(x1, y1, x2, y2 float64) error {
	if rect, ok := rectOf(x1, y1, x2, y2); ok {
		r.core.SetView(rect)
	} else {
		r.warnOnce("warren: the view was given NaN, and stays as it was")
	}
	return nil
}

func (r *room) viewOf(member wire.MemberID, x1, y1, x2, y2 float64) error {
	rect, ok := rectOf(x1, y1, x2, y2)
	if !ok {
		return wire.Errorf(wire.ErrRange, "the view of member %d was given NaN", member)
	}
	return r.core.SetViewOf(member, rect)
}

func (r *room) partyOf(member wire.MemberID) error {
	writePartyOf(&r.state, r.core.PartyOf(member))
	return nil
}

func (r *room) fixedStep(dt time.Duration) error {
	if dt <= 0 || dt > time.Second {
		return wire.Errorf(wire.ErrRange, "a fixed step must be above 0 and up to 1s, not %v", dt)
	}
	r.core.FixedStep(dt)
	return nil
}

type linkStats struct {
	Member wire.MemberID // 0 for the server
	Path   string
	*link.Stats
}

type dropCount struct {
	Cause string
	Count uint64
}

func (r *room) stats() error {
	stats := r.core.Stats()
	server := linkStats{Path: "websocket", Stats: &stats.Server}
	if stats.OnDatagrams {
		server.Path = dial.DatagramPath
	}
	var peers []linkStats
	for id, peer := range stats.Peers {
		path := "relay"
		if slices.Contains(stats.Direct, id) {
			path = "webrtc"
		}
		peers = append(peers, linkStats{id, path, &peer})
	}
	var drops []dropCount
	for cause, n := range stats.Drops {
		drops = append(drops, dropCount{string(cause), n})
	}
	writeStats(&r.state, &server, r.clamped, stats.Corrections, peers, drops)
	return nil
}
