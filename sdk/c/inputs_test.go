package main

import (
	"errors"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/duel"
	"github.com/warren/warren/server"
)

func TestMembersInCDriveAndOwn(t *testing.T) {
	needC(t)
	_, err := finish(command(t, compile(t, "inputs.c", true), startServer(t, server.Config{})))
	must(t, err)
}

func TestGoAndCDriveEachOthersFighters(t *testing.T) {
	needC(t)
	program, url := compile(t, "duel.c", true), startServer(t, server.Config{})
	room, err := warren.Join(t.Context(), url, duel.Game, warren.JoinOptions{Room: "ring", Settings: warren.Settings{Mode: warren.Hub}})
	must(t, err)
	ended := start(command(t, program, url))
	duel.Play(t, room, func(done func() bool) {
		for frames := time.Tick(10 * time.Millisecond); !done(); {
			select {
			case err := <-ended:
				t.Fatalf("the C member has ended too soon: %v", err)
			case <-frames:
				must(t, room.Update())
			}
		}
	})
	must(t, errors.Join(room.Leave(), <-ended))
}
