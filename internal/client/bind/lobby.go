package bind

import (
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
)

// list reads URL, auth, after, i64 limit and labels. Its outcome is a count of
// listings, each a name, hub, seats, members, locked, moderated and labels.
func (s *Session) list(g *game, in *reader) error {
	o := client.Options{URL: in.text(), Schema: g.schema, Hello: wire.Hello{Auth: in.text()}}
	after, limit := in.text(), in.int()
	o.Hello.Labels = readLabels(in)
	if err := in.end(); err != nil {
		return err
	}
	env := s.world(&o)
	r := s.newRoom(g)
	r.start(job{waits: true, run: func() error {
		rooms, err := client.List(r.ctx, env, o, after, limit)
		if err == nil {
			writeListings(&r.state, rooms)
		}
		return err
	}})
	return nil
}

// readLabels reads a count of keys and values. Of two with one key, the later counts.
func readLabels(in *reader) wire.Labels {
	labels := map[string]string{}
	for n := in.u32(); n > 0 && in.err == nil; n-- {
		key := in.text()
		labels[key] = in.text()
	}
	return wire.LabelsOf(labels)
}

func writeListings(w *writer, rooms []wire.Listing) {
	w.tag(tagListings)
	w.count(len(rooms))
	for _, r := range rooms {
		w.text(r.Name)
		w.bool(r.Mode == wire.Hub)
		w.count(r.Seats)
		w.count(r.Members)
		w.bool(r.Locked)
		w.bool(r.Moderated)
		w.count(len(r.Labels))
		for _, l := range r.Labels {
			w.text(l.Key)
			w.text(l.Value)
		}
	}
}
