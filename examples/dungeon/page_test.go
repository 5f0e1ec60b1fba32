//go:build !js

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/warren/warren/examples/dungeon/internal/session"
	"github.com/warren/warren/internal/lab/browser"
	"github.com/warren/warren/server"
)

func TestMain(m *testing.M) { browser.Main(m) }

// serve runs the command until the test ends, and returns the URL that it prints.
func serve(t *testing.T, o session.Options) string {
	printed, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- run(t.Context(), options{listen: "127.0.0.1:0", Options: o}, nil, out)
		_ = out.Close()
	}()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if _, url, ok := strings.Cut(lines.Text(), "Play at "); ok {
			return url
		}
	}
	t.Fatal("the command printed no URL")
	return ""
}

func TestAReloadKeepsTheGoblin(t *testing.T) {
	browser.Need(t)
	url := serve(t, session.Options{Room: "dungeon"})
	page := browser.Start(t).Open(url)
	page.Wait(`globalThis.goblin?.members == 3`)
	var id uint64
	page.Eval(`goblin.id`, &id)
	page.Reload()
	page.Wait(fmt.Sprintf(`globalThis.goblin?.id == %d && goblin.members == 3`, id))

	page.Eval(`Object.keys(sessionStorage).filter(k => k.endsWith("ticket")).forEach(k => sessionStorage[k] = "stale")`, nil)
	page.Reload()
	page.Wait(fmt.Sprintf(`globalThis.goblin && goblin.id != %d`, id))
}

func TestTwoPagesMeetOnAnotherServer(t *testing.T) {
	browser.Need(t)
	s, err := server.Start(server.Config{Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Shutdown(context.Background()) })
	url, b := serve(t, session.Options{URL: s.URL(), Room: "dungeon", Alone: true}), browser.Start(t)
	var ids [2]uint64
	for i, page := range []*browser.Page{b.Open(url), b.Open(url)} {
		page.Wait(`globalThis.goblin?.members == 2`)
		page.Eval(`goblin.id`, &ids[i])
	}
	if ids[0] == ids[1] {
		t.Errorf("both pages play goblin %d", ids[0])
	}
}

func TestDataNeedsTheEmbeddedServer(t *testing.T) {
	err := run(context.Background(), options{data: t.TempDir(), Options: session.Options{URL: "ws://127.0.0.1:1"}}, nil, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "-data") {
		t.Fatalf("got %v, want an error that names -data", err)
	}
}
