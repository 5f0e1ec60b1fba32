package csharp_test

import (
	"errors"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/duel"
	"github.com/warren/warren/server"
)

func TestInputs(t *testing.T) { tellUnder(t, runtimes[:2], "Inputs") }

func TestGoAndCSharpDriveEachOthersFighters(t *testing.T) {
	underEach(t, runtimes[:2], func(t *testing.T, runtime string) {
		url := startServer(t, server.Config{})
		cmd := story(t, runtime, url, "DuelWithGo")
		room, err := warren.Join(t.Context(), url, duel.Game, warren.JoinOptions{Room: "ring", Settings: warren.Settings{Mode: warren.Hub}})
		check(t, err)
		tb := &table{T: t, room: room, other: start(cmd, nil), frame: func() {}}
		duel.Play(t, room, tb.until)
		check(t, errors.Join(room.Leave(), <-tb.other))
	})
}
