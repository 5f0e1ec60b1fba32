package console

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/schema"
)

const (
	// watchFor is how long a room is measured after a page last asked.
	watchFor = 10 * time.Second
	// The dearest maxTypes are listed, each with its dearest maxFields.
	maxTypes  = 100
	maxFields = 32
)

// bytesReply holds totals since the room began to be watched.
type bytesReply struct {
	Seconds float64    `json:"seconds"`
	Total   flow       `json:"total"`
	Relayed uint64     `json:"relayed"` // each way
	Types   []*typeRow `json:"types"`
}

// A flow is an amount that came to the server, and one that left it.
type flow struct {
	In  float64 `json:"in"`
	Out float64 `json:"out"`
}

func (f *flow) add(other flow, n float64) { f.In, f.Out = f.In+n*other.In, f.Out+n*other.Out }

type costRow struct {
	Name  string `json:"name"`
	Bytes flow   `json:"bytes"`
}

func dearestFirst(a, b *costRow) int {
	return cmp.Or(cmp.Compare(b.Bytes.In+b.Bytes.Out, a.Bytes.In+a.Bytes.Out), cmp.Compare(a.Name, b.Name))
}

// A typeRow is a kind or a type of event.
type typeRow struct {
	costRow
	Event   bool       `json:"event"`
	Records flow       `json:"records"`
	Fields  []*costRow `json:"fields"`
	Framing flow       `json:"framing"` // the bytes that belong to no field
}

func (c *Console) bytes(q *query) (bytesReply, error) {
	var bill host.Bill
	if err := c.inspect(q, func(now time.Duration, h *host.Host) { bill = h.Watch(now, now+watchFor) }); err != nil {
		return bytesReply{}, err
	}
	types := []*typeRow{}
	for k := range union(bill.In.Kinds, bill.Out.Kinds) {
		types = append(types, itemize(k.Name, bill.In.Kinds[k], bill.Out.Kinds[k], &k.Motion, &k.State))
	}
	for e := range union(bill.In.Events, bill.Out.Events) {
		row := itemize(e.Name, bill.In.Events[e], bill.Out.Events[e], &e.Layout)
		row.Event, types = true, append(types, row)
	}
	slices.SortFunc(types, func(a, b *typeRow) int { return dearestFirst(&a.costRow, &b.costRow) })
	return bytesReply{
		Seconds: bill.Time.Seconds(), Total: flow{float64(bill.In.Bytes), float64(bill.Out.Bytes)},
		Relayed: bill.Relayed, Types: types[:min(len(types), maxTypes)],
	}, nil
}

func union[K comparable, V any](a, b map[K]V) map[K]V {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

// index matches an array's, since its elements are trimmed together.
var index = regexp.MustCompile(`\[\d+\]`)

// itemize joins the two directions of a type, whose fields are those of the layouts in turn.
func itemize(name string, in, out replica.Cost, layouts ...*schema.Layout) *typeRow {
	row := &typeRow{costRow: costRow{Name: name}, Records: flow{float64(in.Records), float64(out.Records)}}
	row.Bytes = flow{float64(in.Bits) / 8, float64(out.Bits) / 8}
	row.Framing = row.Bytes
	fields, next := map[string]*costRow{}, 0
	for _, l := range layouts {
		for i := range len(l.Lanes) + len(l.Blobs) {
			cost := flow{fieldBytes(in, next), fieldBytes(out, next)}
			if next++; cost == (flow{}) {
				continue
			}
			name := index.ReplaceAllLiteralString(nameOf(l, i), "[]")
			if fields[name] == nil {
				fields[name] = &costRow{Name: name}
			}
			fields[name].Bytes.add(cost, 1)
			row.Framing.add(cost, -1)
		}
	}
	row.Fields = slices.AppendSeq([]*costRow{}, maps.Values(fields))
	slices.SortFunc(row.Fields, dearestFirst)
	if len(row.Fields) > maxFields {
		others := &costRow{Name: "(other fields)"}
		for _, f := range row.Fields[maxFields-1:] {
			others.Bytes.add(f.Bytes, 1)
		}
		row.Fields = append(row.Fields[:maxFields-1], others)
	}
	return row
}

func fieldBytes(c replica.Cost, field int) float64 {
	if c.Fields == nil {
		return 0
	}
	return float64(c.Fields[field]) / 8
}
