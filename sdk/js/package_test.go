// Package js_test packs the JavaScript SDK, installs it in a fresh project, and
// plays it in Node and in Chromium against a server and members in Go.
//
// It runs with WARREN_LABS=1, and needs Node 24, and for the pages root and Chromium. First run
// "npm ci" in examples/arena, and that and "npm run build" here.
package js_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren/internal/lab/browser"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/server"
)

// patience bounds each command and wait, on a machine that is busy with other tests.
const patience = 3 * time.Minute

const installed = "node_modules/@warren/warren"

const masterKey = "the master key of a server in a test"

func TestMain(m *testing.M) { browser.Main(m) }

func command(dir string, env []string, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, out)
	}
	return string(out), err
}

func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	out, err := command(dir, env, name, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

var tools = sync.OnceValue(func() error {
	_, noNode := command(".", nil, "node", "-e", "process.exit(parseInt(process.versions.node) >= 24 ? 0 : 1)")
	_, noModules := os.Stat("node_modules/vitest")
	return errors.Join(noNode, noModules)
})

// tarball builds the package into dist, and packs it there. CI has built it already.
var tarball = sync.OnceValues(func() (string, error) {
	out, err := command(".", nil, "npm", "pack", "--silent", "--offline", "--pack-destination", "dist", "--ignore-scripts="+strconv.FormatBool(os.Getenv("CI") == "true"))
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join("dist", strings.TrimSpace(out)))
})

func needPackage(t *testing.T) (path string) {
	t.Helper()
	need.Lab(t, "builds the npm package")
	need.Present(t, "Node 24 on the PATH, and npm ci in sdk/js", tools())
	path, err := tarball()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// newProject returns a fresh project that has installed the tarball, and holds the files given.
func newProject(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	path := needPackage(t)
	dir = t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("package.json", `{"private": true, "type": "module"}`)
	for name, text := range files {
		write(name, text)
	}
	run(t, dir, nil, "npm", "install", "--offline", "--no-audit", "--no-fund", path)
	return dir
}

func startServer(t *testing.T) (url string) {
	t.Helper()
	s, err := server.Start(server.Config{Listen: "127.0.0.1:0", Trusted: []string{"town"}, MasterKey: masterKey})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return s.URL()
}

func TestWhatAPageDownloadsToPlayOnline(t *testing.T) {
	const limit = 1_650_000
	needPackage(t)
	var packed bytes.Buffer
	for _, name := range []string{"dist/warren.js", "dist/warren-online.wasm"} {
		file, err := os.ReadFile(name)
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
		if _, writeErr := w.Write(file); errors.Join(err, writeErr, w.Close()) != nil {
			t.Fatalf("compressing %s failed: %v", name, err)
		}
	}
	if t.Logf("%d bytes gzipped", packed.Len()); packed.Len() > limit {
		t.Errorf("the script and the core are over %d bytes gzipped", limit)
	}
	imports := strings.Fields(run(t, ".", []string{"GOOS=js", "GOARCH=wasm"}, "go", "list", "-deps", "./wasm/whole"))
	for _, name := range imports {
		switch name {
		case "encoding/json", "log/slog", "regexp", "net", "crypto/tls":
			t.Errorf("a core imports %s, which costs a page 100 kB or more", name)
		}
	}
}

func TestWarrentestPlaysAlikeUnderVitestAndNodesRunner(t *testing.T) {
	story, err := os.ReadFile("testdata/shop.js")
	vitest, absErr := filepath.Abs("node_modules/vitest/vitest.mjs")
	if err := errors.Join(err, absErr); err != nil {
		t.Fatal(err)
	}
	const body = `import { twoCustomers } from "./shop.js"; test("two customers", twoCustomers);`
	dir := newProject(t, map[string]string{
		"shop.js":        string(story),
		"node.test.ts":   `import { test } from "node:test";` + body,
		"vitest.test.ts": `import { test, vi } from "vitest"; vi.useFakeTimers();` + body,
	})
	ending := regexp.MustCompile(`played to \S+ with \S+`)
	inNode := ending.FindString(run(t, dir, nil, "node", "--test", "node.test.ts"))
	inVitest := ending.FindString(run(t, dir, []string{"NO_COLOR=1"}, "node", vitest, "run", "--testTimeout=60000", "--disableConsoleIntercept", "vitest.test.ts"))
	if inNode == "" || inNode != inVitest {
		t.Errorf("under Node's runner it %q, and under Vitest it %q", inNode, inVitest)
	}
}

func TestInNode(t *testing.T) {
	needPackage(t)
	env := []string{"WARREN_URL=" + startServer(t), "WARREN_MASTER_KEY=" + masterKey}
	run(t, ".", env, "node", "--test", "test/*.test.ts")
	if out := run(t, ".", env, "node", "test/coop.bench.ts", "1"); !strings.Contains(out, "ms a frame") {
		t.Errorf("the benchmark printed:\n%s", out)
	}
}

// greeting plays with Warren's exports at url, and gives report what it has heard.
const greeting = `(async () => {
	const game = new Warren.Game("greeting"), say = game.event("say", { text: Warren.t.string() });
	const room = await Warren.join(url, game, { room: "hall" });
	const heard = new Promise((resolve) => say.on(room, resolve));
	say.send(room, "all", { text: "hello" });
	const frames = setInterval(() => room.update(), 16);
	const { value } = await heard;
	clearInterval(frames);
	await room.leave();
	report(value.text);
})();`

func TestNodeExitsByItselfAfterLeave(t *testing.T) {
	dir := newProject(t, map[string]string{
		"main.js": `import * as Warren from "@warren/warren"; const url = process.argv[2], report = console.log;` + greeting,
	})
	for _, url := range []string{startServer(t), "offline:"} {
		if out := run(t, dir, nil, "node", "main.js", url); out != "hello\n" {
			t.Errorf("at %s it printed %q", url, out)
		}
	}
	if err := os.Remove(filepath.Join(dir, installed, "dist/warren-online.wasm")); err != nil {
		t.Fatal(err)
	}
	if out := run(t, dir, nil, "node", "main.js", startServer(t)); out != "hello\n" {
		t.Errorf("with only the whole core it printed %q", out)
	}
}

func TestFromAScriptTag(t *testing.T) {
	browser.Need(t)
	dir := newProject(t, map[string]string{"index.html": `<!doctype html><link rel="icon" href="data:,">
<script src="` + installed + `/dist/warren.js"></script>
<script>const url = location.hash.slice(1), report = (text) => document.title = text;` + greeting + `</script>`})
	b, site := browser.Start(t), browser.Serve(t, dir)
	play := func(url, want string) {
		p := b.Open(site + "#" + url)
		defer p.Close()
		p.Wait(`document.title === "hello" && !globalThis.process && !globalThis.Go`)
		var fetched string
		if p.Eval(`performance.getEntriesByType("resource").map(({ name }) => name.split("/").pop()).join(" ")`, &fetched); fetched != want {
			t.Errorf("to play at %s the page fetched %q, want %q", url, fetched, want)
		}
	}
	play(startServer(t), "warren.js warren-online.wasm")
	play("offline:", "warren.js warren.wasm")
}
