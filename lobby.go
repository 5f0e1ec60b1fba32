package warren

import (
	"context"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
)

// ListOptions say which rooms to list.
type ListOptions struct {
	// Labels must all be among a room's. With none, every listed room is returned.
	Labels map[string]string
	// After is the Name of the last room of the page before.
	After string
	// Limit is the size of a page: 100 by default, and at most 1,000. A shorter page is the last.
	Limit int
	// Auth is a JWT, where the server asks for one.
	Auth string
}

// A Listing is a room as the lobby last saw it.
type Listing struct {
	// Name is for JoinOptions.Room.
	Name   string
	Labels map[string]string
	Mode   Mode
	// Members, who may be Away, have so many of its Seats.
	Seats, Members int
	// Locked is set if the room asks for a passphrase.
	Locked    bool
	Moderated bool
}

// List returns a page of the rooms that have labels and members and are open, in order of
// name. It lists only those of this game, with the same definitions.
func List(ctx context.Context, url string, g *Game, o ListOptions) ([]Listing, error) {
	compiled, err := compile(g, "List")
	if err != nil {
		return nil, err
	}
	options := client.Options{URL: url, Schema: compiled, Hello: wire.Hello{Auth: o.Auth, Labels: wire.LabelsOf(o.Labels)}}
	env := envFor(ctx, &options)
	rooms, err := client.List(ctx, env, options, o.After, o.Limit)
	var page []Listing
	for _, r := range rooms {
		labels := make(map[string]string, len(r.Labels))
		for _, l := range r.Labels {
			labels[l.Key] = l.Value
		}
		page = append(page, Listing{r.Name, labels, Mode(r.Mode), r.Seats, r.Members, r.Locked, r.Moderated})
	}
	return page, err
}

// SetOpen opens or closes the room, from the next Update on. A closed room leaves the lobby and
// admits only those who have been in it, by ticket or subject; others get ErrRefused. It stays
// so, even when empty, until it is opened. In a Moderated room only the moderator may call this.
func (r *Room) SetOpen(open bool) error {
	n := wire.Note{Verb: wire.SetOpen}
	if open {
		n.Number = 1
	}
	return r.core.Tell(n)
}
