package csharp_test

import (
	"errors"
	"math"
	"os"
	"reflect"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/sdk/internal/twin"
	"github.com/warren/warren/sdk/internal/twin/circus"
	"github.com/warren/warren/server"
)

var fullTrunk = circus.Trunk{
	Yes: true, I8: math.MinInt8, I16: -300, I32: math.MinInt32, I64: math.MinInt64, U16: 999, U32: math.MaxUint32, U64: math.MaxUint64,
	Int: 1 - 1<<53, Small: 100, Vast: 1<<53 + 1, F32: 0.0625, F64: math.E, Whole: -15, Angle: math.Pi / 2,
	Turn: warren.Quat{Y: 1}, Box: warren.Rect{Min: warren.Vec2{X: 1, Y: 2}, Max: warren.Vec2{X: 3.5, Y: 64}},
	Text: "🤡 é", Data: []byte{0, 255}, Hash: [3]byte{1, 2, 3}, Dice: []uint8{6, 1}, Words: []string{"", "12345678"},
	Grid: [2][3]int8{1: {1, 0, -1}}, Rows: [2][]int16{{300}, {0, 1, 2}},
	Items: []circus.Item{circus.Item(twin.Axe), {}}, Best: circus.Item(twin.Bow), Ticket: circus.Ticket{Seat: 77},
	Member: 3, Zone: 4, Unit: 3<<38 | 9, Troupe: orders.Units{1, 2, 40}, Weight: -fixed.Pi, Spot: fixed.Vec2{X: fixed.Int(2), Y: 1},
}

// All three members have only what warren generate wrote for their definitions.
func TestGeneratedDefinitionsShareARoom(t *testing.T) {
	t.Parallel()
	url := startServer(t, server.Config{})
	sharp := story(t, "dotnet", url, "Generated")
	project, _ := twin.InstallJavaScript(t)
	check(t, os.CopyFS(project, os.DirFS("../js/test/circus")))
	file, err := os.ReadFile("../internal/twin/circus/circus.json")
	check(t, err)

	room, err := warren.Join(t.Context(), url, circus.Game, warren.JoinOptions{Room: "ring", Name: "go", Guest: "a secret of the gopher's"})
	check(t, err)
	t.Cleanup(client.Of(room).Abort)
	var returned *circus.Trunk
	circus.TrunkEvent.On(room, func(m warren.Message[circus.Trunk]) {
		if m.Value.Hops == 2 {
			returned = &m.Value
		}
	})
	ended := make(chan error, 2)
	for _, member := range []<-chan error{start(sharp, nil), start(command(t.Context(), project, "node", "member.ts", url), nil)} {
		go func() { ended <- <-member }()
	}
	tb := &table{T: t, room: room, other: ended, frame: func() {}}

	// Each drives a clown by its own step function.
	tb.until(func() bool {
		walking := map[string]int{}
		for e := range circus.ClownKind.All(room) {
			if v := e.Value(); v.Pos.X > 0 {
				walking[v.Name] = v.Health
			}
		}
		return walking["ts"] == 2 && walking["cs"] == 3
	})

	// TypeScript passes the trunk to C#, which passes it back.
	check(t, circus.TrunkEvent.Send(room, warren.ToOthers(), fullTrunk))
	saves := 0
	for _, m := range room.Members()[1:] {
		check(t, circus.SaveRequest.Ask(room, warren.To(m.ID), circus.Save{}, func(saved circus.SaveAnswer, err error) {
			if err := errors.Join(err, twin.Same([]byte(saved.Text), file)); err != nil {
				t.Errorf("%s: %v", m.Name, err)
			}
			saves++
		}))
	}
	tb.until(func() bool { return returned != nil && saves == 2 })
	if returned.Hops = 0; !reflect.DeepEqual(*returned, fullTrunk) {
		t.Errorf("the trunk has come back as\n%+v, want\n%+v", *returned, fullTrunk)
	}
	check(t, room.Leave())
	check(t, <-ended)
	check(t, <-ended)
}

func TestOddNamesInCSharp(t *testing.T) {
	t.Parallel()
	saved, err := output(story(t, "dotnet", "-", "Oddities"))
	check(t, err)
	check(t, twin.Same([]byte(saved), twin.Oddities))
}
