package client_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/lab/virtual"
)

// caves is a game as another language would declare it.
const caves = `{
	"name": "caves",
	"events": [{"name": "shout", "fields": [{"name": "text", "type": "string", "len": 40}]}],
	"kinds": [{"name": "goblin", "fields": [
		{"name": "hp", "type": "int64", "min": 0, "max": 1023},
		{"name": "pos", "type": "vec2", "role": "position", "min": 0, "max": 256, "step": "1/64"}
	]}]
}`

// A dataPlayer plays with no Go struct for any kind or event, and writes down what it hears.
type dataPlayer struct {
	*client.Room
	heard []string
}

func (p *dataPlayer) note(format string, args ...any) {
	p.heard = append(p.heard, fmt.Sprintf(format, args...))
}

func get(e *client.Entity, path string) any {
	v := e.Value()
	return e.Kind.Get(&v, path)
}

func (p *dataPlayer) Member(*ledger.Member, ledger.Op)              {}
func (p *dataPlayer) Knock(wire.Knock)                              {}
func (p *dataPlayer) Object(object.Key, object.Value, object.Value) {}
func (p *dataPlayer) Enter()                                        {}
func (p *dataPlayer) Master()                                       {}
func (p *dataPlayer) Steps()                                        {}
func (p *dataPlayer) Miss(drive.Miss)                               {}
func (p *dataPlayer) Party()                                        {}
func (p *dataPlayer) Note(n wire.Note)                              { p.note("note %+v", n) }
func (p *dataPlayer) Owner(*client.Entity)                          {}
func (p *dataPlayer) Gap()                                          { p.note("gap") }
func (p *dataPlayer) Spawn(e *client.Entity)                        { p.note("spawn at %v", get(e, "pos.x")) }
func (p *dataPlayer) Despawn(e *client.Entity)                      { p.note("despawn at %v", get(e, "pos.x")) }

func (p *dataPlayer) Change(e *client.Entity, old *schema.Value, _ bool) {
	p.note("hp %v to %v", e.Kind.Get(old, "hp"), get(e, "hp"))
}

func (*dataPlayer) Show(*client.Entity, *schema.Value) {}

func (*dataPlayer) Question(client.Question, schema.Part) {}

func (p *dataPlayer) Event(ev *schema.Event, from wire.MemberID, _ wire.EntityID, v schema.Part) {
	p.note("%d shouts %v", from, ev.Layout.Get(v, "text"))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func joinFromData(t *testing.T, net *virtual.Network, mode wire.Mode) *dataPlayer {
	var game schema.Game
	must(t, json.Unmarshal([]byte(caves), &game))
	definitions, err := schema.Compile(game)
	must(t, err)
	room, err := client.Join(t.Context(), net.NewMember().Env(), client.Options{
		URL: net.Server().URL(), Schema: definitions, Hello: wire.Hello{Room: "friday", Settings: wire.Settings{Mode: mode}},
	})
	must(t, err)
	p := &dataPlayer{Room: room}
	net.OnFrame(func() { must(t, room.Update(p)) })
	return p
}

func TestAGamePlaysFromDataAlone(t *testing.T) {
	for _, mode := range []wire.Mode{wire.Mesh, wire.Hub} {
		net := virtual.New(t, virtual.Options{Conditions: virtual.Conditions{Lag: 20 * time.Millisecond, Loss: 0.1}})
		ada, bo := joinFromData(t, net, mode), joinFromData(t, net, mode)
		net.Run(time.Second)

		kind, shout := ada.Schema.Kind("goblin"), ada.Schema.Event("shout")
		v := kind.New()
		must(t, kind.Set(&v, "pos.x", 1.5))
		goblin, err := ada.Room.Spawn(kind, &v, nil)
		must(t, err)
		words := shout.Layout.New()
		must(t, shout.Layout.Set(&words, "text", "hello"))
		must(t, ada.Send(shout, member.Target{}, words))
		net.Run(time.Second)
		must(t, kind.Set(&v, "hp", 40))
		must(t, kind.Set(&v, "pos.x", 2.25))
		must(t, ada.Set(goblin, &v, false))
		net.Run(time.Second)
		must(t, ada.Room.Despawn(goblin))
		net.Run(time.Second)

		if want := []string{"spawn at 1.5", "1 shouts hello", "hp 0 to 40", "despawn at 2.25"}; !slices.Equal(bo.heard, want) {
			t.Errorf("mode %d: bo heard %q, want %q", mode, bo.heard, want)
		}
	}
}

func TestASlotIsReusedOnlyAfterItsDespawnIsAnnounced(t *testing.T) {
	net := virtual.New(t, virtual.Options{})
	ada := joinFromData(t, net, wire.Mesh)
	ada.OnFree(func(e *client.Entity) { ada.note("free %d", e.Slot) })
	kind := ada.Schema.Kind("goblin")
	spawn := func() *client.Entity {
		v := kind.New()
		e, err := ada.Room.Spawn(kind, &v, nil)
		must(t, err)
		return e
	}

	first := spawn()
	must(t, ada.Room.Despawn(first))
	second := spawn()
	net.Run(time.Second)
	if want := []string{"spawn at 0", "despawn at 0", "spawn at 0", "free 0"}; !slices.Equal(ada.heard, want) {
		t.Errorf("ada heard %q, want %q", ada.heard, want)
	}
	if third := spawn(); second.Slot == first.Slot || third.Slot != first.Slot {
		t.Errorf("the slots are %d, %d and %d, want only the third to reuse the first", first.Slot, second.Slot, third.Slot)
	}
}

func TestDataAndGoStructsShareARoom(t *testing.T) {
	type Goblin struct {
		Pos warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
		HP  int         `warren:"min=0,max=1023"`
	}
	type Shout struct {
		Text string `warren:"max=40"`
	}
	game := warren.NewGame("caves")
	goblins := warren.DefineKind[Goblin](game, "goblin", warren.KindOptions{})
	warren.DefineEvent[Shout](game, "shout", warren.EventOptions{})

	net := virtual.New(t, virtual.Options{})
	ada := joinFromData(t, net, wire.Hub)
	bo, err := net.NewMember().Join(game, warren.JoinOptions{Room: "friday"})
	must(t, err)
	_, err = goblins.Spawn(bo, Goblin{Pos: warren.Vec2{X: 7.5}})
	must(t, err)
	net.Run(time.Second)
	if !slices.Equal(ada.heard, []string{"spawn at 7.5"}) {
		t.Errorf("ada heard %q, want bo's goblin", ada.heard)
	}
}

func TestPlacingWhatHasJustBeenDespawnedLeavesNoSpawnWithoutItsDespawn(t *testing.T) {
	type Chest struct{ Open bool }
	game := warren.NewGame("caves")
	chests := warren.DefineKind[Chest](game, "chest", warren.KindOptions{Control: warren.ZoneMaster})
	net := virtual.New(t, virtual.Options{})
	ada, err := net.NewMember().Join(game, warren.JoinOptions{Room: "friday"})
	must(t, err)
	machine := net.NewMember()
	bo, err := machine.Join(game, warren.JoinOptions{Room: "friday"})
	must(t, err)
	inSight := 0
	chests.OnSpawn(bo, func(*warren.Entity[Chest]) { inSight++ })
	chests.OnDespawn(bo, func(*warren.Entity[Chest]) { inSight-- })
	chest, err := chests.Place(ada, 1, Chest{})
	must(t, err)
	net.Settle()

	machine.Loading = true
	must(t, chest.Despawn())
	net.Run(time.Second)
	_, err = chests.Place(bo, 1, Chest{}) // before the Update that would tell it
	must(t, err)
	machine.Loading = false
	net.Settle()
	if inSight != 0 {
		t.Errorf("bo has had %d more spawns than despawns", inSight)
	}
}
