package bind

import (
	"math"
	"slices"

	"github.com/warren/warren/internal/client"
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

	state, notices writer // the next reply's records
	sight
	match *match // nil until the first has started
	units uint64 // the IDs that opNewID has given out

	steps    []step // that the Update under way has yet to begin
	step     step   // the last that it began
	stepping job    // runs that step

	scratch schema.Part
	clamped uint64
	warned  map[string]bool
}

// readJoin reads, in this order: URL, room, existing, hub, i64 seats, i64 rate, i64 far every,
// moderated, keep, zone, name, ticket, passphrase, token, relay only, direct, lag, jitter, f64 loss, auth and labels.
func readJoin(in *reader) (o client.Options) {
	h := &o.Hello
	o.URL, h.Room, h.Existing = in.text(), in.text(), in.bool()
	if in.bool() {
		h.Settings.Mode = wire.Hub
	}
	h.Settings.Seats, h.Settings.Rate, h.Settings.FarEvery, h.Settings.Moderated = in.int(), in.int(), in.int(), in.bool()
	h.Keep = in.duration()
	h.Zone, h.Name, h.Ticket, h.Passphrase = wire.ZoneID(in.u32()), in.text(), in.text(), in.text()
	h.Token, h.RelayOnly, h.Direct = slices.Clone(in.bytes()), in.bool(), in.bool()
	o.Simulate = wire.Conditions{Lag: in.duration(), Jitter: in.duration(), Loss: in.f64()}
	h.Auth, h.Labels = in.text(), readLabels(in)
	return o
}

func newRoom(g *game, wake func()) *room {
	r := &room{worker: newWorker(wake), game: g, sight: newSight(g), warned: map[string]bool{}}
	r.stepping.run = func() error { return r.step.run(r).err }
	go r.work(func() {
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

func (r *room) startJoining(env client.Env, o client.Options) {
	o.Logger = r
	r.start(job{waits: true, run: func() (err error) {
		if r.core, err = client.Join(r.ctx, env, o); err != nil {
			return err
		}
		r.state.tag(tagJoined)
		r.state.text(r.core.Name)
		r.state.u32(uint32(r.core.Self.ID))
		r.state.text(r.core.Ticket)
		r.core.Watch(r.stir)
		r.stirAll()
		r.showObjects(false)
		r.show()
		return nil
	}})
}

// calls are the ops that answer at once. Each reads all of its arguments before it does anything.
var calls = [opCount]func(*room, *reader) error{
	opRefresh: (*room).refresh, opStats: (*room).stats, opView: (*room).view,
	opSpawn: (*room).spawn, opPlace: (*room).place, opSet: (*room).set, opDespawn: (*room).despawn,
	opHold: (*room).hold, opRelease: (*room).release, opFollow: (*room).follow,
	opSend: (*room).send, opCommit: (*room).commit, opAsk: (*room).request,
	opStart: (*room).startMatch, opIssue: (*room).issue, opPause: (*room).pauseMatch, opNewID: (*room).newID,
}

func (r *room) serve(o op, in *reader, out *writer) error {
	paused := r.paused || len(r.steps) > 0
	switch {
	case o == opPoll && r.running():
	case r.running():
		return wire.Errorf(wire.ErrClosed, "the room is being joined or left")
	case r.core == nil:
		return wire.Errorf(wire.ErrClosed, "the room was never joined")
	case calls[o] != nil:
		defer out.drain(&r.state)
		return calls[o](r, in)
	case o == opResume && paused:
		a := readAnswer(in)
		if err := in.end(); err != nil {
			return err
		}
		if r.paused {
			r.resume(a)
		}
	case paused:
		return misuse("an Update or a Leave is paused for the game's handlers, and must be resumed first")
	case o == opUpdate:
		r.steps = steps[:]
	case o == opLeave:
		r.start(job{run: r.core.Leave, waits: true})
	default:
		return misuse("there is nothing to resume or to poll for")
	}
	return r.proceed(o == opPoll, out)
}

// proceed takes the worker's job, and then an Update's steps, as far as they can go without the host.
func (r *room) proceed(polling bool, out *writer) error {
	var s stop
	if r.busy {
		var stopped bool
		if s, stopped = r.next(polling); !stopped {
			out.tag(tagWorking)
			return nil
		}
	}
	if !s.paused && len(r.steps) > 0 {
		s = r.advance()
	}
	out.drain(&r.state)
	if out.drain(&r.notices); s.paused {
		out.tag(tagPaused)
	}
	return s.err
}

func readAnswer(in *reader) answer {
	if in.bool() {
		return answer{err: wire.Errorf(errDeclined, "%s", in.text())}
	}
	return answer{data: append([]byte{}, in.bytes()...)}
}

// pause lets the host run its handlers for the notices so far, and answer the last if it is a question.
func (r *room) pause() ([]byte, error) {
	r.show()
	return r.ask()
}

// Warn implements client.Logger.
func (r *room) Warn(text string, _ ...any) { r.warnOnce(text) }

func (r *room) warnOnce(text string) {
	if !r.warned[text] {
		r.warned[text] = true
		r.state.tag(tagWarning)
		r.state.text(text)
	}
}

func (r *room) refresh(in *reader) error {
	if len(in.data) > 0 {
		return r.refreshEntity(in)
	}
	posed := r.posed // an Update that is paused may have yet to publish
	r.posed = false
	r.show()
	r.posed = posed
	return in.end()
}

func (r *room) view(in *reader) error {
	x1, y1, x2, y2 := in.f64(), in.f64(), in.f64(), in.f64()
	rect := wire.Rect{MinX: min(x1, x2), MinY: min(y1, y2), MaxX: max(x1, x2), MaxY: max(y1, y2)}
	switch {
	case in.end() != nil:
	case math.IsNaN(rect.MinX) || math.IsNaN(rect.MinY):
		r.warnOnce("warren: the view was given NaN, and stays as it was")
	default:
		r.core.SetView(rect)
	}
	return in.err
}

// stats writes the server's link, u64 clamped, a count of (member, link) and a count of (cause, u64).
// A link is its path, round trip, f64 loss, and u64 bytes in and out and packets in and out.
func (r *room) stats(in *reader) error {
	w := &r.state
	writeLink := func(path string, s link.Stats) {
		w.text(path)
		w.duration(s.RTT)
		w.f64(s.Loss)
		for _, n := range [...]uint64{s.BytesIn, s.BytesOut, s.PacketsIn, s.PacketsOut} {
			w.u64(n)
		}
	}
	stats, drops := r.core.Stats()
	w.tag(tagStats)
	if stats.OnDatagrams {
		writeLink(dial.DatagramPath, stats.Server)
	} else {
		writeLink("websocket", stats.Server)
	}
	w.u64(r.clamped)
	w.count(len(stats.Peers))
	for id, peer := range stats.Peers {
		if w.u32(uint32(id)); slices.Contains(stats.Direct, id) {
			writeLink("webrtc", peer)
		} else {
			writeLink("relay", peer)
		}
	}
	w.count(len(drops))
	for cause, n := range drops {
		w.text(string(cause))
		w.u64(n)
	}
	return in.end()
}
