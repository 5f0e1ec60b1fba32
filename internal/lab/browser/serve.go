package browser

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// goPage runs main.wasm, with the query's parameters as its environment.
const goPage = `<!doctype html>
<meta charset="utf-8">
<link rel="icon" href="data:,">
<script src="wasm_exec.js"></script>
<script type="module">
const go = new Go();
go.env = Object.fromEntries(new URLSearchParams(location.search));
go.exit = code => code && console.error("the program exited with status " + code);
go.run((await WebAssembly.instantiateStreaming(fetch("main.wasm"), go.importObject)).instance);
</script>
`

// builds holds a func() (string, error) for each package.
var builds sync.Map

// Build compiles a main package for the browser, once for all tests. It returns a
// directory of main.wasm, wasm_exec.js and an index.html that runs the program
// with the query's parameters as its environment.
func Build(t testing.TB, pkg string) (dir string) {
	t.Helper()
	Need(t)
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(pkg) }))
	dir, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func build(pkg string) (dir string, err error) {
	if dir, err = os.MkdirTemp(os.Getenv(scratchVariable), "page-"); err != nil {
		return "", err
	}
	if _, err := goTool("build", "-o", filepath.Join(dir, "main.wasm"), pkg); err != nil {
		return "", err
	}
	sources, err := goTool("list", "-deps", "-f", "{{if not .Standard}}{{.Dir}}{{end}}", pkg)
	if err != nil {
		return "", err
	}
	for source := range strings.SplitSeq(sources, "\n") {
		_, _ = os.ReadDir(source) // go test keeps a result until something that the test opened has changed
	}
	root, err := goTool("env", "GOROOT")
	if err != nil {
		return "", err
	}
	if err := os.Symlink(filepath.Join(root, "lib", "wasm", "wasm_exec.js"), filepath.Join(dir, "wasm_exec.js")); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, "index.html"), []byte(goPage), 0o600)
}

func goTool(args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, &complaint)
	}
	return strings.TrimSpace(string(out)), nil
}

// Serve serves a directory on loopback until the test ends, and returns its URL, which ends in a slash.
func Serve(t testing.TB, dir string) (url string) {
	s := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(s.Close)
	return s.URL + "/"
}
