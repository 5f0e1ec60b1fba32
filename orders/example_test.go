package orders_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders"
)

// A Mine is a whole simulation: miners dig gold every turn.
type Mine struct{ Miners, Gold uint64 }

func (m *Mine) Step(orders.Turn) { m.Gold += m.Miners }

func (m *Mine) WriteBits(w *bitpack.Writer) { w.Uvarint(m.Miners); w.Uvarint(m.Gold) }
func (m *Mine) ReadBits(r *bitpack.Reader)  { m.Miners, m.Gold = r.Uvarint(), r.Uvarint() }

type Hire struct {
	Miners uint64 `warren:"max=100"`
}

var (
	game   = warren.NewGame("gold rush")
	mining = orders.Define[*Mine](game, "mining", orders.Options{Turn: 20 * time.Millisecond})
	hire   = orders.DefineOrder(mining, "hire", func(m *Mine, _ warren.MemberID, h Hire) { m.Miners += h.Miners })
)

// With a server's URL in place of warren.Offline, the same code plays with others.
func Example() {
	room, err := warren.Join(context.Background(), warren.Offline, game, warren.JoinOptions{Room: "hills"})
	check(err)
	defer func() { check(room.Leave()) }()

	var mine Mine
	match, err := mining.Start(room, &mine)
	check(err)
	check(hire.Issue(match, Hire{Miners: 3}))
	for range time.Tick(time.Second / 60) {
		check(room.Update())
		check(match.Err())
		if mine.Gold >= 10 {
			break
		}
	}
	fmt.Println(mine.Miners, "miners have struck gold")
	// Output: 3 miners have struck gold
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
