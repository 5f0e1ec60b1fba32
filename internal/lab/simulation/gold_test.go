package simulation

import (
	"errors"
	"log/slog"

	"github.com/warren/warren"
)

// A purse is in a player's save. With the room's treasury, all add up to zero.
type purse struct {
	Of   uint32
	Gold int
}

// A gift is a master's commit, which moves gold from a player to another or to the treasury, and counts itself in a stub.
type gift struct {
	number   int
	from, to warren.MemberID
	gold     int

	applied, refused bool // as its master has been told
}

func (p *player) makeGift(e *errand) {
	g := &gift{number: len(p.gifts), from: p.id, gold: p.dice.IntN(90) - 30}
	if m := oneOf(p.run, p.room.Members()...); m.ID != p.id && m.Zone == p.zone && !p.cheat.is(m.ID) {
		g.to = m.ID
	}
	e.gift, e.work, p.gifts = g, g.commit, append(p.gifts, g)
}

func (g *gift) commit(master *player, answer func(error)) {
	d := master.game
	pay := func(id warren.MemberID, gold int) warren.Edit {
		if id == 0 {
			return d.treasury.Change(0, func(a *account) error { a.Gold += gold; return nil })
		}
		return d.purses.Of(id).Change(0, func(v *purse) error {
			if *v = (purse{uint32(id), v.Gold + gold}); v.Gold < -200 {
				return errOverdrawn
			}
			return nil
		})
	}
	done := func(err error) {
		g.applied, g.refused = err == nil, err != nil && !errors.Is(err, warren.ErrClosed)
		if !errors.Is(err, errOverdrawn) {
			master.acceptedOrGone("a gift's commit", err)
		}
		answer(err)
	}
	stub := d.stubs.Change(g.number, func(r *receipt) error { r.Count++; return nil })
	if err := master.room.Commit(done, pay(g.from, -g.gold), pay(g.to, g.gold), stub); err != nil {
		done(err)
	}
}

func (p *player) watchPurse() {
	p.game.purses.OnChange(p.room, func(_ int, _, now purse) {
		if !p.serves && now.Of != uint32(p.id) {
			p.broken(10, "member %d has the purse %+v", p.id, now)
		}
	})
}

// checkGiftShows demands that an answer finds what its commit did.
func (p *player) checkGiftShows(g *gift) {
	if p.judges(goldLasts, none); p.game.stubs.Get(p.room, g.number).Count != 1 {
		p.failed(goldLasts, "member %d has the answer to gift %d, and its stub as %+v", p.id, g.number, p.game.stubs.Get(p.room, g.number))
	}
}

// checkGold demands, of a healed network, that each gift was made whole or not at all, as its master was told.
// It ends the run, as each player takes its save to another room to have it counted.
func (r *run) checkGold() {
	witness, due := r.inReach()[0].room, map[warren.MemberID]int{}
	for _, g := range r.gifts {
		made := r.game.stubs.Get(witness, g.number).Count
		if r.judges(goldLasts, none); made > 1 || g.applied && made == 0 || g.refused && made == 1 {
			r.failed(goldLasts, "the gift %+v was made %d times", *g, made)
		}
		due[g.from] -= made * g.gold
		due[g.to] += made * g.gold
	}
	if has := r.game.treasury.Get(witness, 0).Gold; has != due[0] {
		r.failed(goldLasts, "the treasury has %d, want %d", has, due[0])
	}
	for _, p := range r.where(func(p *player) bool { return !p.serves && p.replaces == nil }) {
		o := warren.JoinOptions{Room: "bank", Logger: slog.New(slog.DiscardHandler)}
		p.identify(&o)
		bank, err := r.net.NewMember().Join(r.game.Game, o)
		if err != nil {
			r.broken(8, "member %d could not go to another room: %v", p.id, err)
		}
		if has := r.game.purses.Get(bank, 0).Gold; r.judges(goldLasts, none) && has != due[p.id] {
			r.failed(goldLasts, "member %d has taken %d to another room, want %d", p.id, has, due[p.id])
		}
		_ = bank.Leave() // only to free its seat
	}
}
