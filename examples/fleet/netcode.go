package main

import (
	"log"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/fleet/internal/battle"
	"github.com/warren/warren/orders"
)

var (
	game  = warren.NewGame("fleet")
	rules = orders.Define[*battle.Battle](game, "battle", orders.Options{Turn: battle.TurnLength})
	move  = orders.DefineOrder(rules, "move", (*battle.Battle).Move)
)

// A player is one member, with its own copy of the battle.
type player struct {
	room   *warren.Room
	match  *orders.Match
	battle *battle.Battle

	bot     bool
	planned uint64 // the last turn in which the bot thought
}

// start begins the room's match from b, or joins the one that is running.
func start(room *warren.Room, b *battle.Battle, bot bool) (*player, error) {
	match, err := rules.Start(room, b)
	if err != nil {
		return nil, err
	}
	match.OnDesync(func(d orders.Desync) {
		log.Printf("members %v went wrong by turn %d, and are being restored", d.Members, d.Turn)
	})
	return &player{room: room, match: match, battle: b, bot: bot}, nil
}

// update is called once a frame. The turns that are due run inside it.
func (p *player) update() error {
	if err := p.room.Update(); err != nil {
		return err
	}
	if p.bot && p.planned != p.match.Turn() {
		p.planned = p.match.Turn()
		if m, ok := p.battle.Plan(p.side()); ok {
			return p.send(m)
		}
	}
	return p.match.Err()
}

// send issues an order. The battle changes when it comes back in a turn, for all members alike.
func (p *player) send(m battle.Move) error { return move.Issue(p.match, m) }

func (p *player) side() int { return p.battle.SideOf(p.room.Me()) }
