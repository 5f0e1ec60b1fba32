package orders_test

import (
	"bytes"
	"testing"

	"github.com/warren/warren/internal/core/room/turn/recording"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/warrentest"
)

// FuzzReplay adds a frame with a right checksum to a recording, so that what frames hold is tried too.
func FuzzReplay(f *testing.F) {
	var start bytes.Buffer
	net := warrentest.New(f, warrentest.Options{})
	m, err := piling.Start(net.Join(yard, inYard), new(heap))
	must(f, err)
	must(f, m.Record(&start))
	must(f, piles.Issue(m, 2))
	net.Settle()

	var frames []recording.Frame
	r, err := recording.NewReader(&start)
	must(f, err)
	for frame, err := r.Next(); err == nil; frame, err = r.Next() {
		f.Add(uint8(len(frames)), uint8(frame.Kind), frame.Number, frame.Data)
		frames = append(frames, frame)
	}
	f.Fuzz(func(t *testing.T, after, kind uint8, number uint64, data []byte) {
		var file bytes.Buffer
		w := recording.NewWriter(&file)
		for i, frame := range frames {
			if i == int(after) {
				w.Add(recording.Frame{Kind: recording.Kind(kind), Number: number, Data: data})
			}
			w.Add(frame)
		}
		must(t, w.Flush())
		var last orders.Turn
		var failed error
		for turn, err := range piling.Replay(&file, new(heap)) {
			if failed != nil || err == nil && turn.Number <= last.Number {
				t.Fatalf("turn %d came after turn %d and error %v", turn.Number, last.Number, failed)
			}
			last, failed = turn, err
		}
	})
}
