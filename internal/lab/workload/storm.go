package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/warren/warren"
)

const (
	// joinTries lets a run finish, and count its failed joins.
	joinTries = 2
	// stormTime is for all those tries.
	stormTime = joinTries * joinTimeout
	// calm is measured after the last joiner has everyone, since the others may not yet.
	calm = 5 * tick
)

// A Rush is a hub like Hub's, and as dense in the end, that a crowd joins all at once.
//
// The crowd has a process of its own. Taking in the room costs it far more than the server,
// so in one process it would be what kept those who are playing from being fresh.
type Rush struct {
	Players int // who are playing before
	Joiners int
}

// Storm is 1,000 players who join 100.
func Storm() Rush { return Rush{Players: 100, Joiners: 1000} }

// StormCost is what is particular to the storm workload.
type StormCost struct {
	Joiners    int     `json:"joiners"`
	Failed     int     `json:"failed"`      // calls of Join
	CPUSeconds float64 `json:"cpu_seconds"` // the server's, until every joiner had every player
}

// A word goes between the two processes: that the crowd is ready, that it is to join, and how that went.
type word struct {
	Failed  int
	Refused string // the last of those
}

// Validate says what is wrong with the workload, if anything.
func (rush Rush) Validate() error {
	if rush.Players < 2 || rush.Joiners < 1 || rush.Joiners > MaxMembers-rush.Players {
		return fmt.Errorf("%d players and %d joiners: there must be at least 2 and 1, and at most %d in all", rush.Players, rush.Joiners, MaxMembers)
	}
	return nil
}

// cast returns a run of so many of the players, whose scene has those alone.
func (rush Rush) cast(players int, o Options, stream uint64) *run {
	w, all := Hub(), rush.Players+rush.Joiners
	w.Name, w.Players, w.Size = "storm", players, w.Size*math.Sqrt(float64(all)/float64(w.Players))
	r := &run{Options: o, name: w.Name, game: warren.NewGame("bench"), entities: all}
	kind, none := w.define(r.game)
	seeds := rand.New(rand.NewPCG(o.Seed, stream))
	for _, p := range w.populate(kind, none, seeds) {
		p.scene.strangers = all - players
		r.bots = append(r.bots, &bot{role: p, join: w.room(0, all), counted: true, random: branch(seeds)})
	}
	return r
}

// Run plays on s, while Crowd runs at the other end of from and to. It measures for as long as the storm lasts, whatever o.Duration is.
func (rush Rush) Run(ctx context.Context, s Server, from io.Reader, to io.Writer, o Options) (*Result, error) {
	var heard word
	words := json.NewDecoder(from)
	if err := words.Decode(&heard); err != nil {
		return nil, fmt.Errorf("starting the crowd: %w", err)
	}
	o.Duration = calm
	r := rush.cast(rush.Players, o, 0)
	r.first = func() error {
		r.report("%d are joining", rush.Joiners)
		err := json.NewEncoder(to).Encode(word{})
		if err == nil {
			err = words.Decode(&heard)
		}
		if err != nil {
			return fmt.Errorf("the crowd has given up: %w", err)
		}
		return nil
	}
	result, err := r.play(ctx, s)
	if result == nil {
		return nil, err
	}
	result.Storm = &StormCost{Joiners: rush.Joiners, Failed: heard.Failed, CPUSeconds: result.CPU * result.Seconds}
	result.Check.Refused = heard.Refused
	return result, result.Check.Err()
}

// Crowd is the joiners' side. They play on until from ends.
func (rush Rush) Crowd(ctx context.Context, url string, from io.Reader, to io.Writer, o Options) error {
	c := &crowding{run: rush.cast(rush.Joiners, o, 1), url: url, in: make(chan struct{}, rush.Joiners)}
	defer prepareHeap(c.bots)()
	words, answers := json.NewDecoder(from), json.NewEncoder(to)
	if err := answers.Encode(word{}); err != nil {
		return err
	}
	if err := words.Decode(new(word)); err != nil {
		return fmt.Errorf("waiting to join: %w", err)
	}

	var joiners sync.WaitGroup
	defer joiners.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c.began, c.frame = time.Now(), o.frame(len(c.bots))
	for _, b := range c.bots {
		joiners.Go(func() { stop(c.live(ctx, b)) })
	}
	late := time.After(stormTime)
	for in := range rush.Joiners {
		select {
		case <-c.in:
		case <-late:
			return fmt.Errorf("only %d of %d joiners have every player after %v", in, rush.Joiners, stormTime)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if err := answers.Encode(c.outcome); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, from); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// crowding is the crowd's side of a storm.
type crowding struct {
	*run
	url string
	in  chan struct{} // a token for each joiner that has every player

	// turn lets one joiner at a time play a frame. On a busy machine, Go would run hundreds
	// of those ahead of the goroutines that read sockets, and joins would time out unread.
	turn    sync.Mutex
	spawned int // joiners, before all of whom there is no use in counting players

	mu      sync.Mutex
	outcome word
}

func (c *crowding) join(ctx context.Context, o warren.JoinOptions) (room *warren.Room, err error) {
	for range joinTries {
		patience, cancel := context.WithTimeout(ctx, joinTimeout)
		room, err = warren.Join(patience, c.url, c.game, o)
		if cancel(); err == nil {
			break
		}
		c.mu.Lock()
		c.outcome = word{c.outcome.Failed + 1, err.Error()}
		c.mu.Unlock()
	}
	return room, err
}

// live is a Sparing bot's life, without the phases.
func (c *crowding) live(ctx context.Context, b *bot) error {
	room, err := c.join(ctx, b.join)
	if err != nil {
		return fmt.Errorf("joining: %w", err)
	}
	defer func() { _ = room.Leave() }()
	p, _ := b.role.(*player)
	for j := (joiner{player: p, room: room}); ctx.Err() == nil; time.Sleep(about(b.random, c.frame)) {
		if err := c.playFrame(&j); err != nil {
			return err
		}
	}
	return nil
}

type joiner struct {
	*player
	room     *warren.Room
	updateAt time.Duration // 0 before its first frame
	hasAll   bool
}

func (c *crowding) playFrame(j *joiner) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	now, first := c.now(), j.updateAt == 0
	if now >= j.updateAt {
		j.updateAt = now + sparingUpdate/2
		if err := j.room.Update(); err != nil {
			return err
		}
		if !j.hasAll && c.spawned == len(c.bots) && j.avatar.kind.count(j.room) == c.entities {
			j.hasAll = true
			c.in <- struct{}{}
		}
	}
	if first {
		if err := j.enter(j.room, now); err != nil {
			return err
		}
		c.spawned++
	}
	return j.play(j.room, now, true)
}
