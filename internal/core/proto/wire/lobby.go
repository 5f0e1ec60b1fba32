package wire

import (
	"github.com/warren/warren/internal/core/proto/bits"
)

// A listing fits in one frame, and a page of them in a stream's queue.
const (
	maxLabels     = 32
	maxLabelBytes = 1500 // of all keys and values together
	MaxPage       = 100
)

// maxGroup fills a mesh, and is as many as a room seats at once.
const maxGroup = 16

// A Group is joiners who are to land in one room or not at all. The zero Group is one who comes alone.
type Group struct {
	Secret string
	Size   int
}

func (g Group) valid() bool {
	return len(g.Secret) >= minGuest && len(g.Secret) <= maxGuest && g.Size >= 1 && g.Size <= maxGroup
}

// Seats is how many a room must have free for the joiner and its group.
func (g Group) Seats() int { return max(g.Size, 1) }

// A Label is a game's own word about a room.
type Label struct{ Key, Value string }

// Labels are in order of key.
type Labels []Label

// LabelsOf returns a map's labels. They are few, and a general sort would add 4 kB to a browser's download.
func LabelsOf(m map[string]string) (ls Labels) {
	for key, value := range m {
		ls = append(ls, Label{key, value})
		for i := len(ls) - 1; i > 0 && ls[i].Key < ls[i-1].Key; i-- {
			ls[i], ls[i-1] = ls[i-1], ls[i]
		}
	}
	return ls
}

// Has reports whether all of wanted are among ls.
func (ls Labels) Has(wanted Labels) bool {
	for _, l := range ls {
		if len(wanted) > 0 && l == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

// Check says which limit the labels pass, if any.
func (ls Labels) Check() error {
	size := 0
	for _, l := range ls {
		size += len(l.Key) + len(l.Value)
	}
	switch {
	case len(ls) > maxLabels:
		return Errorf(ErrTooLarge, "there are %d labels; the limit is %d", len(ls), maxLabels)
	case size > maxLabelBytes:
		return Errorf(ErrTooLarge, "the labels have %d bytes; the limit is %d", size, maxLabelBytes)
	}
	return nil
}

// Write writes the labels.
func (ls Labels) Write(w *bits.Writer) {
	w.Golomb(uint64(len(ls)), 0)
	for _, l := range ls {
		w.String(l.Key)
		w.String(l.Value)
	}
}

// Read reads what Write wrote.
func (ls *Labels) Read(r *bits.Reader) {
	*ls = nil
	for n := r.Golomb(0); n > 0 && r.Err() == nil; n-- {
		l := Label{r.String(maxLabelBytes), r.String(maxLabelBytes)}
		if last := len(*ls) - 1; last == maxLabels-1 || last >= 0 && (*ls)[last].Key >= l.Key {
			r.Fail(ErrMalformed)
		}
		*ls = append(*ls, l)
	}
}

// A Query asks for a page of the lobby, in place of a Hello.
type Query struct {
	Game    string
	Version uint64 // the fingerprint of the game's definitions
	Auth    string
	Labels  Labels
	After   string // the last name of the page before
	Limit   int    // from 1 to MaxPage
}

// Check says what is wrong with a query, if anything.
func (q *Query) Check() error {
	if len(q.After) > MaxName {
		return Errorf(ErrTooLarge, "ListOptions.After has %d bytes, and a room's name at most %d", len(q.After), MaxName)
	}
	return checkAsking(q.Auth, q.Labels)
}

// Marshal returns the frame.
func (q *Query) Marshal() []byte {
	w := beginRequest(FrameQuery)
	w.String(q.Game)
	w.Uint(q.Version, 64)
	w.String(q.Auth)
	q.Labels.Write(w)
	w.String(q.After)
	w.Golomb(uint64(q.Limit), 4)
	return w.Data()
}

// ParseQuery reads and checks a Query. Its errors are fit to be sent back.
func ParseQuery(frame []byte) (Query, error) {
	var q Query
	r, err := openRequest(frame, FrameQuery)
	if err != nil {
		return q, err
	}
	q.Game, q.Version, q.Auth = r.String(MaxGame), r.Uint(64), r.String(len(frame))
	q.Labels.Read(r)
	q.After, q.Limit = r.String(len(frame)), int(min(r.Golomb(4), MaxPage))
	if r.Err() != nil {
		return q, Errorf(ErrRefused, "the first frame is no request for a list: %v", r.Err())
	}
	return q, q.Check()
}

// A Listing is what the lobby shows of a room.
type Listing struct {
	Name           string
	Labels         Labels
	Mode           Mode
	Seats, Members int
	Locked         bool // it asks for a passphrase
	Moderated      bool
}

// Marshal returns the frame.
func (l *Listing) Marshal() []byte {
	w := Begin(FrameListing)
	w.String(l.Name)
	l.Labels.Write(w)
	w.Bool(l.Mode == Hub)
	w.Golomb(uint64(l.Seats), 2)
	w.Golomb(uint64(l.Members), 2)
	w.Bool(l.Locked)
	w.Bool(l.Moderated)
	return w.Data()
}

// ParseListing reads a Listing.
func ParseListing(frame []byte) (Listing, error) {
	r := Open(frame, FrameListing)
	l := Listing{Name: r.String(MaxName)}
	if l.Labels.Read(r); r.Bool() {
		l.Mode = Hub
	}
	seats, members := r.Golomb(2), r.Golomb(2)
	if seats > MaxHubSeats || members > seats {
		r.Fail(ErrMalformed)
	}
	l.Seats, l.Members, l.Locked, l.Moderated = int(seats), int(members), r.Bool(), r.Bool()
	return l, r.Err()
}
