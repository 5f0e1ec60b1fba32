package bind

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/serve"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A process keeps what a serving process has for its host, until that asks.
type process struct {
	*serve.Process
	game    *game
	env     client.Env
	starter *Session

	mu       sync.Mutex
	begun    []*serve.Zone
	warnings writer
}

// processes are shared by all sessions, so that a host with threads can give each zone a session of its own.
var processes = struct {
	sync.Mutex
	byNumber map[uint32]*process
	last     uint32
}{byNumber: map[uint32]*process{}}

func processOf(number uint32) (*process, error) {
	processes.Lock()
	defer processes.Unlock()
	if p := processes.byNumber[number]; p != nil {
		return p, nil
	}
	return nil, wire.Errorf(wire.ErrClosed, "serving process %d has ended", number)
}

func (s *Session) startProcess(game uint32, url, key string, maxZones int, settings wire.Settings, keep time.Duration) (err error) {
	g := s.games[game]
	if g == nil {
		return badHandle(game)
	}
	o := client.Options{URL: url, Hello: wire.Hello{Settings: settings}, Mastered: true}
	p := &process{game: g, env: s.world(&o), starter: s}
	p.Process, err = serve.Start(p.env, serve.Options{
		URL: o.URL, Schema: g.schema, Key: key, Settings: o.Hello.Settings, Keep: keep, MaxZones: maxZones, Logger: p, Begin: p.begin,
	})
	if err != nil {
		return err
	}
	go func() {
		<-p.Done()
		s.wake(0)
	}()
	processes.Lock()
	defer processes.Unlock()
	processes.last++
	processes.byNumber[processes.last] = p
	writeHandle(&s.records, processes.last)
	return nil
}

func (p *process) begin(z *serve.Zone) {
	p.mu.Lock()
	p.begun = append(p.begun, z)
	p.mu.Unlock()
	p.starter.wake(0)
}

// Warn implements client.Logger.
func (p *process) Warn(text string, args ...any) {
	for i := 0; i+1 < len(args); i += 2 {
		text += fmt.Sprintf("; %v: %v", args[i], args[i+1])
	}
	p.mu.Lock()
	writeWarning(&p.warnings, text)
	p.mu.Unlock()
	p.starter.wake(0)
}

// take moves the warnings to out, and returns the zone that has waited longest, or nil.
func (p *process) take(out *writer) (z *serve.Zone) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if out.drain(&p.warnings); len(p.begun) > 0 {
		z, p.begun[0], p.begun = p.begun[0], nil, p.begun[1:]
	}
	return z
}

func (s *Session) nextZone(number uint32) error {
	p, err := processOf(number)
	if err != nil {
		return err
	}
	select {
	case <-p.Done():
		processes.Lock()
		delete(processes.byNumber, number)
		processes.Unlock()
		p.take(&s.records) // any zone that is left has been aborted
		return p.Wait()
	default:
	}
	z := p.take(&s.records)
	if z == nil {
		s.records.tag(tagWorking)
		return nil
	}
	r := s.addRoom(p.game)
	r.zone, r.wait = z, p.env.Wait
	r.start(job{waits: true, run: func() error {
		r.core, z.Room.Logger = z.Room, r
		r.showJoined()
		return nil
	}})
	return nil
}

func (*Session) stopServing(number uint32) error {
	if p, err := processOf(number); err == nil {
		p.Stop()
	}
	return nil
}

func (s *Session) abandonProcesses() {
	processes.Lock()
	defer processes.Unlock()
	maps.DeleteFunc(processes.byNumber, func(_ uint32, p *process) bool {
		if p.starter == s {
			p.Stop()
		}
		return p.starter == s
	})
}

var errNoMaster = misuse("the room is not a trusted master's, or its zone has been ended")

func (r *room) worked(took time.Duration) error {
	if r.zone == nil {
		return errNoMaster
	}
	stop := r.zone.Worked(took)
	writeFrame(&r.state, r.zone.NextFrame(), stop)
	return nil
}

func (r *room) endZone(text string) error {
	z := r.zone
	if z == nil {
		return errNoMaster
	}
	var failure error
	if r.zone = nil; text != "" {
		failure = errors.New(text)
	}
	r.start(job{waits: true, run: func() error {
		over := make(chan struct{})
		z.End(failure, func() { close(over) })
		return r.wait(context.Background(), over)
	}})
	return nil
}
