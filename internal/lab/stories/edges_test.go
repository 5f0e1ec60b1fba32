package stories_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/warrentest"
)

// At one tick a second, an entity's last sample may be drawn three seconds after its despawn came.
func TestArrowReachesItsTargetAtTheLowestRate(t *testing.T) {
	type Arrow struct {
		Pos warren.Vec2 `warren:"position"`
	}
	archery := warren.NewGame("archery")
	arrows := warren.DefineKind[Arrow](archery, "arrow", warren.KindOptions{})
	hits := warren.DefineEvent[struct{}](archery, "hit", warren.EventOptions{})

	for _, mode := range []warren.Mode{warren.Mesh, warren.Hub} {
		net := warrentest.New(t, warrentest.Options{Lag: 20 * time.Millisecond})
		field := warren.JoinOptions{Room: "field", Settings: warren.Settings{Mode: mode, Rate: 1}}
		ada, bo := net.Join(archery, field), net.Join(archery, field)
		net.Settle()

		arrow, err := arrows.Spawn(ada, Arrow{})
		if err != nil {
			t.Fatal(err)
		}
		lands := ada.Now().Truncate(time.Second) + 4050*time.Millisecond // just after a tick
		net.OnFrame(func() {
			if !arrow.Mine() {
				return
			}
			err := arrow.Set(Arrow{warren.Vec2{X: arrow.Value().Pos.X + 1}})
			if ada.Now() > lands {
				// The event takes the despawn with it, ahead of the next tick.
				err = errors.Join(err, arrow.Despawn(), hits.Send(ada, warren.ToOthers(), struct{}{}))
			}
			if err != nil {
				t.Error(err)
			}
		})
		var drawn Arrow
		arrows.OnDespawn(bo, func(e *warren.Entity[Arrow]) { drawn = e.Smooth() })
		net.Run(10 * time.Second)

		if drawn != arrow.Value() {
			t.Errorf("mode %d: the arrow vanished at %v, short of %v", mode, drawn.Pos, arrow.Value().Pos)
		}
	}
}

func TestURLWithoutASchemeIsExplainedOnce(t *testing.T) {
	_, err := warren.Join(t.Context(), "127.0.0.1:7450", warren.NewGame("archery"), warren.JoinOptions{Room: "field"})
	if want := `warren: "127.0.0.1:7450" is not a server's URL`; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Fatalf("got %v, want it to begin with %s", err, want)
	}
}

func TestNothingIsMineAfterLeaving(t *testing.T) {
	archery := warren.NewGame("archery")
	bows := warren.DefineKind[struct{}](archery, "bow", warren.KindOptions{})
	room, err := warren.Join(t.Context(), warren.Offline, archery, warren.JoinOptions{})
	if err != nil {
		t.Fatal(err)
	}
	bow, err := bows.Spawn(room, struct{}{})
	if err := errors.Join(err, room.Leave()); err != nil {
		t.Fatal(err)
	}
	if err := bow.Set(struct{}{}); bow.Mine() || !errors.Is(err, warren.ErrClosed) {
		t.Fatalf("after Leave, Mine is %v and Set returns %v; want false and ErrClosed", bow.Mine(), err)
	}
}
