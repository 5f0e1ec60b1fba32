package js_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/warren/warren/internal/lab/browser"
	"github.com/warren/warren/internal/lab/need"
)

// The arena is tested from here, since it runs on the dist that this package's tests build.
const arena = "../../examples/arena"

func startArena(t *testing.T) (url string) {
	needPackage(t)
	_, err := os.Stat(arena + "/node_modules/vite")
	need.Present(t, "npm ci in examples/arena", err)
	cmd := exec.CommandContext(t.Context(), "node", arena+"/start.ts")
	cmd.Stderr, cmd.WaitDelay = os.Stderr, patience
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it stops its server
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		t.Cleanup(func() { _ = cmd.Wait() }) // it has been interrupted by then
		_, err = fmt.Fscanf(out, "Play at %s", &url)
	}
	if err != nil {
		t.Fatal(err)
	}
	return url
}

func TestTheArenaIsPlayedAt150ms(t *testing.T) {
	browser.Need(t)
	player, err := os.ReadFile("testdata/arena-player.js")
	if err != nil {
		t.Fatal(err)
	}
	url, b := startArena(t), browser.Start(t, "disable-gpu", "window-size=640,400") // an emulated GPU draws three frames a second
	p := b.Open(url)
	p.Eval(string(player), nil)
	p.Wait(`parseInt(text("round-trip")) >= 150`)
	p.Wait(`seen.withheld && seen.ahead && seen.missile && seen.hurt`)
	p.Wait(`parseInt(text("accuracy")) >= 2`)

	var before, after uint64
	p.Eval(`set("prediction", false); set("ghosts", true); me().id`, &before)
	p.Wait(`parseInt(text("accuracy").split("of")[1]) > 0`)
	p.Eval(`set("lag", 0)`, nil)
	p.Wait(`me() && parseInt(text("round-trip")) < 150`)
	if p.Eval(`me().id`, &after); after != before {
		t.Errorf("with less lag the player has fighter %d, and had %d", after, before)
	}

	rival := b.Open(url)
	p.Wait(`text("foe-name") === "Rival"`)
	rival.Wait(`document.getElementById("foe-name")?.textContent === "Rival" && document.getElementById("foe-sent").textContent`)
	rival.Close()
	p.Wait(`text("foe-name") === "Bot" && [...fighters.all(page.room)].some((f) => f.driver === page.room.master)`)
}
