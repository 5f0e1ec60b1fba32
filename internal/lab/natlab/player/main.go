// Player is one member in the NAT lab. It plays its part of the coop workload
// in a mesh, and sends everyone a numbered event each frame.
//
// It obeys natlab.Commands until its standard input ends. It exits with 1 as soon
// as an event is lost, doubled or out of order, or a count in Stats goes down.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/natlab"
	"github.com/warren/warren/internal/lab/workload"
)

// meanFrame is a game's, at 60 a second.
const meanFrame = time.Second / 60

type call struct {
	Number int
	SentAt int64 // in Unix nanoseconds
}

type player struct {
	part    *workload.Part
	calls   *warren.Event[call]
	room    *warren.Room
	journal string

	status  natlab.Status
	resting bool
	fault   error
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "player:", err)
		os.Exit(1)
	}
}

func run() error {
	world := workload.Coop()
	world.Mode = warren.Mesh
	flag.IntVar(&world.Players, "players", world.Players, "members of the room")
	flag.IntVar(&world.Monsters, "monsters", world.Monsters, "monsters that they share")
	url := flag.String("url", "", "the server")
	index := flag.Int("index", 0, "which member this is, from 0")
	journal := flag.String("journal", "", "the file for the journal")
	flag.Parse()

	game := warren.NewGame("natlab")
	part, err := world.Part(game, 1, *index)
	if err != nil {
		return err
	}
	p := &player{part: part, journal: *journal, calls: warren.DefineEvent[call](game, "call", warren.EventOptions{})}
	if p.room, err = warren.Join(context.Background(), *url, game, part.Join); err != nil {
		return err
	}
	defer func() { _ = p.room.Leave() }() // the test is over by then
	p.status.From = map[warren.MemberID]natlab.Heard{}
	p.calls.On(p.room, p.hear)
	p.room.OnGap(func() { p.fault = errors.New("OnGap ran") })
	return p.play(rand.New(rand.NewPCG(uint64(*index), 0)))
}

func (p *player) play(random *rand.Rand) error {
	commands := make(chan natlab.Command)
	go func() {
		defer close(commands)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			commands <- natlab.Command(lines.Text())
		}
	}()
	for {
		next := time.After(meanFrame/2 + time.Duration(random.Int64N(int64(meanFrame))))
		if err := p.frame(); err != nil {
			return err
		}
		select {
		case c, ok := <-commands:
			if !ok {
				return nil
			}
			if err := p.obey(c); err != nil {
				return err
			}
		default:
		}
		<-next
	}
}

func (p *player) frame() error {
	if err := errors.Join(p.part.Frame(p.room), p.fault); err != nil {
		return err
	}
	s, stats := &p.status, p.room.Stats()
	for id, now := range stats.Peers {
		if was := s.Stats.Peers[id]; now.BytesIn < was.BytesIn || now.BytesOut < was.BytesOut {
			return fmt.Errorf("the counts for member %d went down from %+v to %+v", id, was, now)
		}
	}
	s.Me, s.Online, s.Members, s.Stats = p.room.Me(), p.room.Online(), p.room.Members(), stats
	if p.resting || len(s.Members) < p.part.Join.Settings.Seats {
		return nil
	}
	s.Sent++
	return p.calls.Send(p.room, warren.ToOthers(), call{s.Sent, time.Now().UnixNano()})
}

func (p *player) hear(m warren.Message[call]) {
	heard := p.status.From[m.From]
	if m.Value.Number != heard.Last+1 {
		p.fault = fmt.Errorf("event %d of member %d came after its event %d", m.Value.Number, m.From, heard.Last)
	}
	p.status.From[m.From] = natlab.Heard{Last: m.Value.Number, Slowest: max(heard.Slowest, time.Since(time.Unix(0, m.Value.SentAt)))}
}

func (p *player) obey(c natlab.Command) error {
	switch c {
	case natlab.Report:
	case natlab.Watch:
		p.part.Watch()
		for id, heard := range p.status.From {
			p.status.From[id] = natlab.Heard{Last: heard.Last}
		}
	case natlab.Unwatch:
		p.part.Unwatch()
	case natlab.Rest:
		p.part.Rest()
		p.resting = true
	case natlab.Journal:
		f, err := os.Create(p.journal)
		if err != nil {
			return err
		}
		if err := errors.Join(p.part.WriteJournal(p.room, f), f.Close()); err != nil {
			return err
		}
	default:
		return fmt.Errorf("%q is not a command", c)
	}
	return json.NewEncoder(os.Stdout).Encode(p.status)
}
