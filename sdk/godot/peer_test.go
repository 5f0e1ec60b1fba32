package godot_test

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

// These are the twins of the events in addons/warren/multiplayer_peer.gd.

type part struct {
	Sort    int `warren:"min=0,max=4"`
	Number  int
	Channel uint8
	Data    []byte `warren:"max=8192"`
}

type piece struct {
	Packet      int
	Channel     uint8
	Ordered     bool
	Index, Last int    `warren:"min=0,max=63"`
	Data        []byte `warren:"max=980"`
}

const hello, last = 0, 4

// These are how SceneMultiplayer begins what send_bytes sends, and what the host is to pass on.
const rawCommand, systemCommand, relayCommand = 3, 7, 3

func TestTwoGodotsAndGoPlayThroughThePeer(t *testing.T) {
	project := needGodot(t)
	inBothModes(t, func(t *testing.T, mode warren.Mode, settings ...string) {
		config := server.Config{Data: t.TempDir()}
		first := startServer(t, config)
		story := append([]string{"peer", "url=" + first.URL()}, settings...)
		host := tell(t, project, append(slices.Clip(story), "role=host")...)
		var code string
		until(t, nil, func() (ok bool) { code, ok = host.said("CODE"); return ok }, host)
		client := tell(t, project, append(story, "role=client", "code="+code)...)
		room := playPeer(t, first.URL(), code, host, client)

		if mode == warren.Mesh { // a hub's restart may lose events, which ends a connection
			until(t, room, func() bool { _, ok := client.said("HALFWAY"); return ok }, host, client)
			must(t, first.Shutdown(context.Background()))
			config.Listen = strings.TrimPrefix(first.URL(), "ws://")
			startServer(t, config)
		}
		for _, s := range []*telling{host, client} {
			until(t, room, func() bool { _, ok := s.said("COUNTED"); return ok && room.Online() }, host, client)
		}
		must(t, room.Leave())
		finish(t, nil, host, client)
	})
}

func TestPeersAreRefusedDroppedAndLeftOpen(t *testing.T) {
	finish(t, nil, tell(t, needGodot(t), "partings", "url="+startServer(t, server.Config{}).URL()))
}

// playPeer joins as peer 77, and has bytes echoed by the host and, through that, by the client.
func playPeer(t *testing.T, url, code string, both ...*telling) *warren.Room {
	game := warren.NewGame("glade")
	parts := warren.DefineEvent[part](game, "GodotPart", warren.EventOptions{})
	warren.DefineEvent[piece](game, "GodotPiece", warren.EventOptions{Unreliable: true})
	room, err := warren.Join(t.Context(), url, game, warren.JoinOptions{Room: code, Existing: true, Simulate: lossy})
	must(t, err)

	sent, echoes := 0, ""
	send := func(sort int, data ...byte) {
		sent++
		must(t, parts.Send(room, warren.To(room.Members()[0].ID), part{Sort: sort, Number: sent, Data: data}))
	}
	parts.On(room, func(m warren.Message[part]) {
		const addPeer = 1
		if data := m.Value.Data; len(data) == 6 && data[0] == systemCommand && data[1] == addPeer {
			send(last, slices.Concat([]byte{systemCommand, relayCommand}, data[2:], []byte{rawCommand, '?'})...)
		}
		echoes += string(m.Value.Data)
	})
	send(hello, binary.LittleEndian.AppendUint32(nil, 77)...)
	send(last, rawCommand, '?')
	until(t, room, func() bool { return strings.Contains(echoes, "?host") && strings.Contains(echoes, "?client") }, both...)
	return room
}
