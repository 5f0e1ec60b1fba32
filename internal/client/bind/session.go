package bind

import (
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/system"
)

// A World returns the Env of a Join, whose options it may change.
type World func(*client.Options) client.Env

// System is the World of real sockets and real time, in which the URL "offline:" is a room of one seat.
var System World = system.Env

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

// New returns a session with no games. It calls wake, on any goroutine, when a
// room that is working has something to be polled for. A host that polls every frame may pass nil.
func New(world World, wake func(room uint32)) *Session {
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

func (s *Session) serve(in *reader) error {
	o, handle := op(in.u32()), in.u32()
	g, r := s.games[handle], s.rooms[handle]
	switch {
	case in.err != nil:
		return in.err
	case o >= opCount:
		return misuse("there is no op %d", o)
	case o == opDefine:
		return s.define(in)
	case o == opJoin && g != nil:
		return s.join(g, in)
	case o == opList && g != nil:
		return s.list(g, in)
	case o == opClose && g != nil:
		delete(s.games, handle)
	case o == opJoin || o == opList || r == nil:
		return misuse("handle %d has been closed, or is not of the sort that op %d needs", handle, o)
	case o == opClose:
		delete(s.rooms, handle)
		r.close()
	default:
		return r.serve(o, in, &s.records)
	}
	return nil
}

func (s *Session) newHandle() uint32 {
	s.last++
	s.records.tag(tagHandle)
	s.records.u32(s.last)
	return s.last
}

func (s *Session) define(in *reader) error {
	g, err := readGame(in)
	if err == nil {
		s.games[s.newHandle()] = g
	}
	return err
}

func (s *Session) join(g *game, in *reader) error {
	o := readJoin(in)
	if err := in.end(); err != nil {
		return err
	}
	o.Schema = g.schema
	env := s.world(&o)
	s.newRoom(g).startJoining(env, o)
	return nil
}

// newRoom returns a room with a new handle, which its host is to poll.
func (s *Session) newRoom(g *game) *room {
	handle := s.newHandle()
	s.rooms[handle] = newRoom(g, func() {
		if s.wake != nil {
			s.wake(handle)
		}
	})
	s.records.tag(tagWorking)
	return s.rooms[handle]
}
