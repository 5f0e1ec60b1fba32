package js_test

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/duel"
)

func TestGoAndJavaScriptDriveEachOthersFighters(t *testing.T) {
	needPackage(t)
	url, tb := startServer(t), table{T: t}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var err error
	tb.room, err = warren.Join(ctx, url, duel.Game, warren.JoinOptions{Room: "duel"})
	tb.must(err)
	defer func() { _ = tb.room.Leave() }()
	node := exec.CommandContext(ctx, "node", "test/duellist.ts", url)
	node.Stderr = os.Stderr
	tb.must(node.Start())

	duel.Play(t, tb.room, func(done func() bool) { tb.until("the duel's next part", done) })
	tb.must(tb.room.Leave())
	if err := node.Wait(); err != nil {
		t.Errorf("the member in Node: %v", err)
	}
}
