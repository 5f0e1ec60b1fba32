package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A Platform is another than this machine's, with a way to run its programs.
type Platform struct {
	os, arch string
	runner   []string
}

// OtherPlatforms is a lab that runs a test for WebAssembly, and one for arm64.
func OtherPlatforms(t *testing.T, test func(*testing.T, Platform)) {
	t.Helper()
	Lab(t, "builds for two other platforms")
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	Present(t, "Go's own files", err)
	for _, p := range []Platform{
		{"js", "wasm", []string{"node", filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec_node.js")}},
		{"linux", "arm64", []string{"qemu-aarch64"}},
	} {
		t.Run(p.arch, func(t *testing.T) {
			Programs(t, p.runner[0])
			test(t, p)
		})
	}
}

// Command builds a program by the go command's arguments, and returns a command that runs it.
func (p Platform) Command(t *testing.T, build []string, args ...string) *exec.Cmd {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	compile := exec.CommandContext(t.Context(), "go", slices.Insert(slices.Clone(build), 1, "-o", program)...)
	compile.Env = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0")
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("building: %v\n%s", err, out)
	}
	run := exec.CommandContext(t.Context(), p.runner[0], slices.Concat(p.runner[1:], []string{program}, args)...)
	run.Env = []string{} // WebAssembly has little room for an environment
	return run
}
