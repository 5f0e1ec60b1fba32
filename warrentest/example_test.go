package warrentest_test

import (
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/warrentest"
)

// exampleT stands in for the *testing.T that a test would pass.
type exampleT struct{ testing.TB }

func (exampleT) Helper()                           {}
func (exampleT) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

// A wolf is wounded while one player has lost the server, and again while it has no network at all.
func Example() {
	type Wolf struct {
		HP int `warren:"min=0,max=100"`
	}
	game := warren.NewGame("caves")
	wolves := warren.DefineKind[Wolf](game, "wolf", warren.KindOptions{})

	net := warrentest.New(exampleT{}, warrentest.Options{Seed: 1, Lag: 40 * time.Millisecond, Loss: 0.1})
	ada := net.Join(game, warren.JoinOptions{Room: "friday"})
	bo := net.Join(game, warren.JoinOptions{Room: "friday"})
	wolves.OnChange(bo, func(w *warren.Entity[Wolf], old Wolf) {
		fmt.Println("bo sees the wolf go from", old.HP, "to", w.Value().HP)
	})

	wolf, err := wolves.Spawn(ada, Wolf{HP: 40})
	if err != nil {
		log.Fatal(err)
	}
	net.Settle()

	wound := func(hp int) {
		if err := wolf.Set(Wolf{HP: hp}); err != nil {
			log.Fatal(err)
		}
		net.Run(10 * time.Second)
		fmt.Println("bo is online:", bo.Online(), "and direct:", ada.Members()[1].Direct)
	}
	healServer := net.Cut(bo, nil)
	wound(25)
	net.Cut(bo, ada)
	wound(10)

	healServer() // the relay is enough
	net.Settle()
	// Output:
	// bo sees the wolf go from 40 to 25
	// bo is online: false and direct: true
	// bo is online: false and direct: false
	// bo sees the wolf go from 25 to 10
}
