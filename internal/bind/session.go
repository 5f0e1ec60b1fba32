package bind

import (
	"cmp"
	"crypto/rand"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/hosting"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/dial"
	"github.com/warren/warren/internal/path/pipe"
	"github.com/warren/warren/internal/path/rtc"
	"github.com/warren/warren/internal/store"
)

// A World returns the Env of a Join, whose options it may change.
type World func(*client.Options) client.Env

// System is the World of real sockets and real time, in which the URL "offline:" is a room of one seat.
func System(o *client.Options) client.Env {
	if o.URL == "offline:" {
		o.Hello.Room, o.Hello.Settings.Seats, o.Hello.Passphrase = cmp.Or(o.Hello.Room, "offline"), 1, ""
		rooms := hosting.New(hosting.Config{Clock: path.SystemClock(), Random: rand.Reader, Store: new(store.Memory)})
		return client.SystemEnv(pipe.Dialer(rooms.Accept))
	}
	env := client.SystemEnv(dial.Dial)
	env.DialDirect = rtc.Dialer()
	return env
}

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
	case o == opClose && g != nil:
		delete(s.games, handle)
	case o == opJoin || r == nil:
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
	if o.Hello.RelayOnly {
		env.DialDirect = nil
	}
	handle := s.newHandle()
	s.rooms[handle] = startJoining(g, env, o, func() {
		if s.wake != nil {
			s.wake(handle)
		}
	})
	s.records.tag(tagWorking)
	return nil
}
