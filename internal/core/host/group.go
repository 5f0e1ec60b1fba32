package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// The members of a group that the lobby has sent here wait among the knocks, until each of them could be
// let in. They are then seated in one batch. No seat is held for them meanwhile: if the room fills, they go back.

func (k *knock) inGroup() bool { return k.group.Size > 1 }

// tendGroups seats each group that is ready, and sends back those that never can be.
func (d *door) tendGroups(now time.Duration) {
	var order []wire.Group
	groups := map[wire.Group][]*knock{}
	for _, k := range d.knocks {
		if !k.inGroup() {
			continue
		}
		if groups[k.group] == nil {
			order = append(order, k.group)
		}
		groups[k.group] = append(groups[k.group], k)
	}
	for _, g := range order {
		if over := d.tendGroup(now, groups[g]); over != nil {
			d.knocks = slices.DeleteFunc(d.knocks, func(k *knock) bool { return slices.Contains(over, k) })
		}
	}
}

// tendGroup returns those of a group's knocks that are over.
func (d *door) tendGroup(now time.Duration, knocks []*knock) (over []*knock) {
	first, free := knocks[0], d.Settings.Seats-len(d.ledger.Proposed.Players())
	size := first.group.Size
	switch {
	case d.closed, free < size, now-first.since >= pickedPatience, slices.ContainsFunc(knocks, func(k *knock) bool { return k.refused }):
		for _, k := range knocks {
			d.sendBack(k)
		}
		return knocks
	case len(knocks) < size, slices.ContainsFunc(knocks[:size], func(k *knock) bool { return !k.cleared }):
		return nil
	}
	d.seatGroup(now, knocks[:size])
	return knocks[:size]
}

// seatGroup seats all of a group, or takes back the seats that it has given.
func (d *door) seatGroup(now time.Duration, group []*knock) {
	for i, k := range group {
		err := d.enter(now, k)
		if err == nil {
			continue
		}
		why := wire.Errorf(wire.ErrRefused, "room %q could not seat one of this group: %s", d.Name, wire.Text(err))
		for _, m := range slices.Clone(d.ledger.Proposed.Members()) {
			if slices.ContainsFunc(group[:i], func(k *knock) bool { return d.arriving[m.Holder()] == k.conn }) {
				d.unseat(m.ID, why)
			}
		}
		for _, k := range group[i:] {
			k.conn.end(why)
		}
		return
	}
}
