package battle

import (
	"hash/crc32"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/fixed"
)

// maxItems is far above what the rules can make of anything, and bounds what a snapshot can allocate.
const maxItems = 1 << 14

// WriteBits writes the whole state.
func (s *State) WriteBits(w *bitpack.Writer) { s.walk(walker{w: w}) }

// ReadBits replaces the whole state. A snapshot comes from another member or a
// file, so whatever is used as an index or a divisor has a range.
func (s *State) ReadBits(r *bitpack.Reader) { s.walk(walker{r: r}) }

// HashTurns is how often a hash is shown: on the same turns for all, and long enough to read.
const HashTurns = 2 * uint64(second)

// Hash sums up the state, for people to compare. Package orders makes its own checks.
func (s *State) Hash() (uint32, error) {
	snapshot, err := bitpack.Marshal(s)
	return crc32.ChecksumIEEE(snapshot), err
}

// walk lists the fields once for both directions, so that the two cannot drift apart.
func (s *State) walk(k walker) {
	for _, n := range []*uint64{&s.Turn, &s.Round, &s.Tally.Shots, &s.Tally.Hits, &s.Tally.Kills, &s.Tally.Captures} {
		k.count(n)
	}
	k.int(&s.Clock, 0, roundTurns)
	k.int(&s.Winner, Nobody, Sides-1)
	k.token(&s.ids)
	k.token(&s.dice)
	for i := range s.Players {
		k.member(&s.Players[i])
	}
	walkSlice(k, &s.watchers, func(m *warren.MemberID, k walker) { k.member(m) })
	for i := range s.Planets {
		s.Planets[i].walk(k)
	}
	walkSlice(k, &s.Ships, (*Ship).walk)
	walkSlice(k, &s.Shots, (*Shot).walk)
}

func (p *Planet) walk(k walker) {
	k.point(&p.centre)
	k.int(&p.Radius, 1, buildWork)
	k.int(&p.Side, Nobody, Sides-1)
	k.int(&p.Claimant, 0, Sides-1)
	k.int(&p.Claim, 0, FullClaim)
}

func (s *Ship) walk(k walker) {
	k.token(&s.ID)
	k.int(&s.Side, 0, Sides-1)
	k.vec(&s.Pos)
	k.vec(&s.Vel)
	k.point(&s.goal)
	k.int(&s.orbit, 0, buildWork+reach)
	k.int(&s.post, 0, planetCount-1)
	k.int(&s.hull, 1, fullHull)
	k.int(&s.reload, 0, 2*reloadTurns)
}

func (s *Shot) walk(k walker) {
	k.int(&s.Side, 0, Sides-1)
	k.vec(&s.Pos)
	k.vec(&s.Vel)
	k.int(&s.turns, 1, shotTurns)
}

// A walker writes the fields that it is shown to w, or if that is nil, reads them from r.
type walker struct {
	w *bitpack.Writer
	r *bitpack.Reader
}

func (k walker) int(n *int, lo, hi int) {
	if k.w != nil {
		k.w.Int(int64(*n), int64(lo), int64(hi))
	} else {
		*n = int(k.r.Int(int64(lo), int64(hi)))
	}
}

func (k walker) count(n *uint64) {
	if k.w != nil {
		k.w.Uvarint(*n)
	} else {
		*n = k.r.Uvarint()
	}
}

func (k walker) vec(v *fixed.Vec2) {
	if k.w != nil {
		v.Pack(k.w)
	} else {
		v.Unpack(k.r)
	}
}

func (k walker) token(t bitpack.Token) {
	if k.w != nil {
		t.WriteBits(k.w)
	} else {
		t.ReadBits(k.r)
	}
}

func (k walker) point(p *point) {
	k.int(&p.x, 0, Width)
	k.int(&p.y, 0, Height)
}

func (k walker) member(m *warren.MemberID) {
	n := uint64(*m)
	k.count(&n)
	*m = warren.MemberID(n)
}

func walkSlice[T any](k walker, items *[]T, walk func(*T, walker)) {
	if k.w != nil {
		k.w.Count(len(*items))
	} else {
		*items = make([]T, k.r.Count(maxItems))
	}
	for i := range *items {
		walk(&(*items)[i], k)
	}
}
