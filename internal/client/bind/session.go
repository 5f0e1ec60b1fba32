package bind

import (
	"slices"

	"github.com/warren/warren/internal/client"
)

// A World returns the Env of a Join, whose options it may change.
type World func(*client.Options) client.Env

// A Session is one host's games and rooms. It is not safe for concurrent use.
type Session struct {
	world World
	wake  func(room uint32)

	games map[uint32]*game
	rooms map[uint32]*room
	last  uint32 // no handle is used twice

	request        reader
	records, reply writer
}

// New returns a session with no games. It calls wake, on any goroutine, when a room that is working,
// or with 0 a serving process, has something to be polled for. A host that polls every frame may pass nil.
func New(world World, wake func(room uint32)) *Session {
	if wake == nil {
		wake = func(uint32) {}
	}
	return &Session{world: world, wake: wake, games: map[uint32]*game{}, rooms: map[uint32]*room{}}
}

// Call answers a request, whatever it holds, and never waits for the network.
// It does not keep the request. The reply is good until the next Call.
func (s *Session) Call(request []byte) (reply []byte) {
	s.request = reader{data: request}
	err := s.serve(&s.request)
	s.request = reader{}
	s.reply.reset()
	s.reply.outcome(err)
	s.reply.drain(&s.records)
	return s.reply.data
}

// Close stops the session's rooms, without a word to the others, and the processes that it has started.
func (s *Session) Close() {
	s.abandonProcesses()
	for handle := range s.rooms {
		_ = s.close(handle) // it is a room's
	}
}

// Room returns what is behind the handle of a room that has been joined.
func (s *Session) Room(handle uint32) *client.Room { return s.rooms[handle].core }

// Failure returns the reply to a request that has failed with err.
func Failure(err error) []byte {
	var w writer
	w.outcome(err)
	return w.data
}

func (s *Session) serve(in *reader) error {
	o, handle := op(in.u32()), in.u32()
	switch r := s.rooms[handle]; {
	case in.err != nil:
		return in.err
	case o >= opCount:
		return misuse("there is no op %d", o)
	case o < firstRoomOp:
		return s.call(o, handle, in)
	case r == nil:
		return badHandle(handle)
	default:
		return r.serve(o, in, &s.records)
	}
}

func badHandle(handle uint32) error {
	return misuse("handle %d has been closed, or is not of the sort that the op needs", handle)
}

func (s *Session) newHandle() uint32 {
	s.last++
	writeHandle(&s.records, s.last)
	return s.last
}

func (s *Session) define(in *reader) error {
	g, err := readGame(in)
	if err == nil {
		s.games[s.newHandle()] = g
	}
	return err
}

func (s *Session) describe(game uint32) error {
	g := s.games[game]
	if g == nil {
		return badHandle(game)
	}
	writeDefinitions(&s.records, string(g.declared.File()))
	return nil
}

func (s *Session) close(handle uint32) error {
	if r := s.rooms[handle]; r != nil {
		delete(s.rooms, handle)
		r.close()
	} else if s.games[handle] == nil {
		return badHandle(handle)
	}
	delete(s.games, handle)
	return nil
}

func (s *Session) join(game uint32, url string, number uint32, o *client.Options) error {
	o.Hello.Token = slices.Clone(o.Hello.Token)
	p, err := processOf(number)
	switch {
	case number == 0:
		return s.open(game, url, o, (*room).join)
	case err != nil:
		return err
	}
	return s.open(game, url, o, func(r *room, env *client.Env, o *client.Options) error {
		env.Dial = p.env.Dial
		return r.join(env, o)
	})
}

func (s *Session) list(game uint32, url, after string, limit int, o *client.Options) error {
	return s.open(game, url, o, func(r *room, env *client.Env, o *client.Options) error {
		rooms, err := client.List(r.ctx, *env, *o, after, limit)
		if err == nil {
			writeListings(&r.state, rooms)
		}
		return err
	})
}

func (s *Session) addRoom(g *game) *room {
	handle := s.newHandle()
	s.rooms[handle] = newRoom(g, func() { s.wake(handle) })
	return s.rooms[handle]
}

// open makes a room with a new handle, and starts work there that its host is to poll for.
func (s *Session) open(game uint32, url string, o *client.Options, work func(*room, *client.Env, *client.Options) error) error {
	g := s.games[game]
	if g == nil {
		return badHandle(game)
	}
	o.URL, o.Schema = url, g.schema
	env, r := s.world(o), s.addRoom(g)
	s.records.tag(tagWorking)
	r.start(job{waits: true, run: func() error { return work(r, &env, o) }})
	return nil
}
