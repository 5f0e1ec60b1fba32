package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/fleet/internal/battle"
	"github.com/warren/warren/examples/fleet/internal/view"
)

// joinTimeout allows for several tries on a network made bad by -loss and -lag.
const joinTimeout = 15 * time.Second

// A session is this process's members, and the first of them as the window sees it.
type session struct {
	players   []*player
	recording *os.File
}

func (s *session) me() *player { return s.players[0] }

// open joins as the user and then as each bot. The session needs closing even after an error.
func (s *session) open(ctx context.Context, o options) (err error) {
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	for i := range 1 + o.bots {
		if i > 0 {
			o.join.Name = fmt.Sprint("bot ", i)
		}
		room, err := warren.Join(ctx, o.url, game, o.join)
		if err != nil {
			return err
		}
		p, err := start(room, battle.New(o.seed), o.headless || i > 0)
		if err != nil {
			return errors.Join(err, room.Leave())
		}
		s.players = append(s.players, p)
	}
	if o.record == "" {
		return nil
	}
	if s.recording, err = os.OpenFile(o.record, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return fmt.Errorf("-record %q: %w", o.record, errors.Unwrap(err))
	}
	return s.me().match.Record(s.recording)
}

func (s *session) close() (err error) {
	if s.recording != nil {
		err = errors.Join(s.me().match.Record(nil), s.recording.Close())
	}
	for _, p := range s.players {
		err = errors.Join(err, p.room.Leave())
	}
	return err
}

func (s *session) Update() (view.Status, error) {
	for _, p := range s.players {
		if err := p.update(); err != nil {
			return view.Status{}, err
		}
	}
	me := s.me()
	stats := me.room.Stats().Server // orders and turns go by way of the server
	status := view.Status{
		Side:     me.side(),
		Fraction: me.match.Fraction(),
		Paused:   me.match.Paused(),
		BytesIn:  stats.BytesIn,
		BytesOut: stats.BytesOut,
	}
	if !me.room.Online() {
		status.Notice = "Waiting for the server"
	}
	for _, m := range me.room.Members() {
		if side := me.battle.SideOf(m.ID); side != battle.Nobody {
			status.Names[side] = m.Name
		}
	}
	return status, nil
}

func (s *session) Send(m battle.Move) error { return s.me().send(m) }

func (s *session) SetPaused(paused bool) error { return s.me().match.SetPaused(paused) }
