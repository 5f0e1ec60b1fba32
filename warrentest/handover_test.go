package warrentest_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/warrentest"
)

func TestSettleWaitsForTheNextBatchOfHandovers(t *testing.T) {
	type wolf struct {
		Pos warren.Vec2 `warren:"position,min=0,max=256,step=1"`
	}
	g := warren.NewGame("woods")
	wolves := warren.DefineKind[wolf](g, "wolf", warren.KindOptions{Control: warren.Nearest})
	near := warren.Rect{Max: warren.Vec2{X: 20, Y: 20}}
	far := warren.Rect{Min: warren.Vec2{X: 200, Y: 200}, Max: warren.Vec2{X: 220, Y: 220}}

	for _, mode := range []warren.Mode{warren.Mesh, warren.Hub} {
		net := warrentest.New(t, warrentest.Options{})
		woods := warren.JoinOptions{Room: "woods", Settings: warren.Settings{Mode: mode, Rate: 60}}
		owner, heir := net.Join(g, woods), net.Join(g, woods)
		w, err := wolves.Spawn(owner, wolf{warren.Vec2{X: 10, Y: 10}})
		if err != nil {
			t.Fatal(err)
		}
		for round := range 8 {
			net.Run(time.Duration(round) * 70 * time.Millisecond) // to start anywhere between two batches
			owner.SetView(far)
			heir.SetView(near)
			net.Settle()
			if got, ok := wolves.Get(heir, w.ID()); !ok || !got.Mine() {
				t.Fatalf("mode %v, round %d: the wolf is not the nearest member's after Settle", mode, round)
			}
			owner, heir = heir, owner
		}
	}
}
