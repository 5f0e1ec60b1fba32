package godot_test

import (
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

// These are the twins of testdata/arena.tscn and its scenes, but for its wall.

type archer struct {
	Position warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Shots    int         `warren:"min=0,max=99"`
}

type arrow struct {
	Position warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
}

type pad struct {
	Move warren.Vec2 `warren:"min=-1,max=1,step=1/16"`
	Fire bool        `warren:"press"`
}

func TestAHeadlessGodotIsATrustedMaster(t *testing.T) {
	project := needGodot(t)
	arena := warren.NewGame("arena")
	archers := warren.DefineKind[archer](arena, "archer", warren.KindOptions{Control: warren.ZoneMaster})
	pads := warren.DefineInput(archers, "archer_input", warren.InputOptions{}, func(a *archer, in pad, s *warren.Step) {
		a.Position.X += in.Move.X * 60 * s.Dt
	})
	warren.DefineStep(warren.DefineKind[arrow](arena, "arrow", warren.KindOptions{Control: warren.ZoneMaster}), func(*arrow, *warren.Step) {})
	warren.DefineRequest[struct{}, number](arena, "beg")
	warren.DefineObjects[number](arena, "purse", warren.ObjectOptions{Reach: warren.PerPlayer, MasterOnly: true})

	const key = "0123456789abcdef0123456789abcdef"
	url := startServer(t, server.Config{Trusted: []string{"arena"}, MasterKey: key}).URL()
	master := tell(t, project, "master", "url="+url, "key="+key)
	var room *warren.Room
	until(t, nil, func() bool {
		room, _ = warren.Join(t.Context(), url, arena, warren.JoinOptions{Room: "yard", Simulate: lossy}) // it fails until Godot has started
		return room != nil
	}, master)
	driver := tell(t, project, "driver", "url="+url, "loss=0.05")

	// Go knows of no wall, so its archer stops only by the master's physics, once it lets go.
	frames := 0
	until(t, room, func() bool {
		for a := range archers.Owned(room) {
			t.Fatalf("a player owns %v", a.Value())
		}
		for a := range archers.All(room) {
			var in pad
			if frames++; frames < 120 {
				in.Move.X = 1
			}
			must(t, pads.Give(a, in))
			return frames > 120 && a.Value().Position.X > 59.5 && a.Value().Position.X <= 60
		}
		return false
	}, master, driver)
	finish(t, room, driver)
	must(t, room.Leave())
	finish(t, nil, master)
}

func TestAGameIsPlayedOfflineUnderItsOwnMaster(t *testing.T) {
	finish(t, nil, tell(t, needGodot(t), "driver"))
}
