//go:build !js

package main

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed index.html
var index string

// servePage builds this command for the browser, and serves it on loopback until ctx ends.
func servePage(ctx context.Context, o options, out io.Writer) error {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", o.port))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	dir, err := os.MkdirTemp("", "dungeon")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	_, _ = fmt.Fprintln(out, "Building the game for the browser. The first time takes about 25 s.")
	wasm := filepath.Join(dir, "main.wasm")
	build := exec.CommandContext(ctx, "go", "build", "-o", wasm, "github.com/warren/warren/examples/dungeon")
	build.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	if said, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the page, which needs Go and Warren's source directory: %w\n%s", err, said)
	}
	root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("go env GOROOT: %w", err)
	}

	mux, page := http.NewServeMux(), template.Must(template.New("").Parse(index))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _ = page.Execute(w, o.Options) })
	for _, file := range []string{wasm, filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js")} {
		mux.HandleFunc("GET /"+filepath.Base(file), func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	}
	web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	_, _ = fmt.Fprintf(out, "Each tab is a player. Play at http://%s/\n", listener.Addr())
	if err := web.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
