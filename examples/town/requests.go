package main

import (
	"errors"
	"fmt"

	"github.com/warren/warren"
)

// A rule judges a request from a hero's player, who may have sent anything. It returns the edits to commit, if any.
type rule[Q any] func(hero *warren.Entity[Hero], q Q) ([]warren.Edit, error)

// handle answers a request by a rule, once the rule's edits are on disk.
func handle[Q any](r *warren.Room, request *warren.Request[Q, None], judge rule[Q]) {
	request.On(r, func(q warren.Message[Q], answer func(None, error)) {
		done := func(err error) { answer(None{}, err) }
		hero := heroOf(r, q.From)
		if hero == nil {
			done(errors.New("you have no hero here yet"))
			return
		}
		edits, err := judge(hero, q.Value)
		if err != nil || len(edits) == 0 {
			done(err)
		} else if err := r.Commit(done, edits...); err != nil {
			done(err)
		}
	})
}

func (m *master) walk(hero *warren.Entity[Hero], w Walk) ([]warren.Edit, error) {
	h := hero.Value()
	h.Goal, h.Ready = w.To, false
	return nil, hero.Set(h)
}

func (m *master) buy(hero *warren.Entity[Hero], o Order) ([]warren.Edit, error) {
	h := hero.Value()
	return []warren.Edit{exchange(h.Player, Goods{Gold: o.Potions * buyAt}, Goods{Potions: o.Potions})}, checkOrder(h, o)
}

func (m *master) sell(hero *warren.Entity[Hero], o Order) ([]warren.Edit, error) {
	h := hero.Value()
	return []warren.Edit{exchange(h.Player, Goods{Potions: o.Potions}, Goods{Gold: o.Potions * sellAt})}, checkOrder(h, o)
}

func checkOrder(h Hero, o Order) error {
	switch {
	case o.Potions < 1 || o.Potions > largestOrder:
		return fmt.Errorf("an order is for 1 to %d potions", largestOrder)
	case distance(h.Pos, shop) > reach:
		return errors.New("the shop is too far away")
	}
	return nil
}

// offer is one side's consent. It stands until it is accepted or replaced, or its player comes to the town afresh.
func (m *master) offer(hero *warren.Entity[Hero], d Deal) ([]warren.Edit, error) {
	h := hero.Value()
	if d != (Deal{}) {
		if err := m.checkPartner(h, d.With); err != nil {
			return nil, err
		}
		if err := offered.Send(m.room, warren.To(d.With), d.mirror(h.Player)); err != nil {
			return nil, err
		}
	}
	return []warren.Edit{offers.Of(h.Player).Put(0, d)}, nil
}

// accept is the other side's consent. It repeats the terms, so an offer that was changed
// at the last moment fails. One commit uses the offer up and changes both bags, or does nothing.
func (m *master) accept(hero *warren.Entity[Hero], d Deal) ([]warren.Edit, error) {
	h := hero.Value()
	useUp := offers.Of(d.With).Change(0, func(standing *Deal) error {
		if *standing != d.mirror(h.Player) {
			return errors.New("those terms are not on offer")
		}
		*standing = Deal{}
		return nil
	})
	return []warren.Edit{useUp, exchange(h.Player, d.Give, d.Take), exchange(d.With, d.Take, d.Give)}, m.checkPartner(h, d.With)
}

// checkPartner says the same of one who is hidden as of one who is far away, or else asking would find a rogue.
func (m *master) checkPartner(h Hero, partner warren.MemberID) error {
	other := heroOf(m.room, partner)
	if other == nil || partner == h.Player || m.hidden(partner) || distance(h.Pos, other.Value().Pos) > reach {
		return errors.New("there is no such partner in reach")
	}
	return nil
}

// drink spends a potion and casts its spell in one commit. runHero does the hiding.
func (m *master) drink(hero *warren.Entity[Hero], _ None) ([]warren.Edit, error) {
	player := hero.Value().Player
	return []warren.Edit{exchange(player, Goods{Potions: 1}, Goods{}), spells.Of(player).Put(0, Spell{Until: m.room.Now() + vanishFor})}, nil
}

// delve has a hero wait at the gate. A party goes in once all of it have asked, so nobody is dragged along.
func (m *master) delve(hero *warren.Entity[Hero], _ None) ([]warren.Edit, error) {
	h := hero.Value()
	party := m.room.PartyOf(h.Player)
	switch {
	case distance(h.Pos, gate) > reach:
		return nil, errors.New("the gate is too far away")
	case len(party) > largestParty:
		return nil, fmt.Errorf("a dungeon takes at most %d", largestParty)
	case party == nil:
		party = []warren.MemberID{h.Player}
	}
	h.Goal, h.Ready = h.Pos, true
	if err := hero.Set(h); err != nil {
		return nil, err
	}
	for _, player := range party {
		if other := heroOf(m.room, player); other == nil || !other.Value().Ready {
			return nil, nil
		}
	}
	return nil, m.room.Move(warren.NewEncounter, party...)
}
