package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/server"
)

// out holds the library as users build it.
var out string

func TestMain(m *testing.M) {
	var err error
	if out, err = os.MkdirTemp("", "warren-c"); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := os.RemoveAll(out); err != nil {
		log.Fatal(err)
	}
}

// needC marks a parallel test as a lab that needs gcc, and the programs given.
func needC(t *testing.T, programs ...string) {
	t.Helper()
	need.Lab(t, "builds the C library")
	if runtime.GOOS != "linux" || os.Getenv("CGO_ENABLED") == "0" {
		need.Present(t, "Linux and cgo", errors.ErrUnsupported)
	}
	need.Programs(t, append(programs, "gcc", "bash")...)
	t.Parallel()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// finish runs a command, and returns what it has printed.
func finish(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), err
}

func run(args ...string) error {
	_, err := finish(exec.Command(args[0], args[1:]...))
	return err
}

// command returns one that does not outlive its test, nor two minutes.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, program, args...)
}

var (
	strict     = []string{"-Wall", "-Wextra", "-Wshadow", "-Werror", "-g"}
	sanitizers = []string{"-fsanitize=address,undefined", "-fno-sanitize-recover=all"}
)

var library = sync.OnceValue(func() error {
	// Reading these lets go test see that they have changed.
	inputs, _ := filepath.Glob("testdata/*.*")
	for _, name := range append(inputs, "build", "cc", "exports.map") {
		if _, err := os.ReadFile(name); err != nil {
			return err
		}
	}
	return run("./build", out)
})

// sanitized builds the library's C again, as libchecked.so, over a copy of the rest that hides no symbols.
var sanitized = sync.OnceValue(func() error {
	if err := library(); err != nil {
		return err
	}
	rest := filepath.Join(out, "librest.so")
	cc, err := filepath.Abs("cc") // with that and -trimpath, Go has compiled it all already
	if err != nil {
		return err
	}
	if err := run("env", "CC='"+cc+"'", "go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", rest, "."); err != nil {
		return err
	}
	sources, _ := filepath.Glob("*.c")
	sources = slices.DeleteFunc(sources, func(name string) bool { return name == "shim.c" })
	return run(slices.Concat([]string{"gcc", "-std=gnu11", "-Wconversion", "-shared", "-fPIC", "-o", filepath.Join(out, "libchecked.so")},
		strict, sanitizers, sources, []string{rest})...)
})

// compile builds a program of testdata against the library, or against that which has sanitizers.
func compile(t *testing.T, name string, checked bool) (program string) {
	t.Helper()
	build, link := library, []string{"-lwarren"}
	if checked {
		build, link = sanitized, append([]string{"-lchecked"}, sanitizers...)
	}
	must(t, build())
	program = filepath.Join(t.TempDir(), strings.TrimSuffix(name, ".c"))
	must(t, run(slices.Concat([]string{"gcc", "-std=gnu11", "-pthread", "-o", program, "testdata/" + name, "-I" + out, "-L" + out, "-Wl,-rpath," + out}, strict, link)...))
	return program
}

// start runs a command in the background. Its result comes on the channel.
func start(cmd *exec.Cmd) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := finish(cmd)
		ended <- err
	}()
	return ended
}

// playBeside plays a Go member's frames until a program has ended, which it must do without an error.
func playBeside(t *testing.T, cmd *exec.Cmd, room *warren.Room, frame func()) {
	ended := start(cmd)
	for frames := time.Tick(5 * time.Millisecond); len(ended) == 0; <-frames {
		must(t, room.Update())
		frame()
	}
	must(t, <-ended)
}

func startServer(t *testing.T, c server.Config) (url string) {
	c.Listen = "127.0.0.1:0"
	s, err := server.Start(c)
	must(t, err)
	t.Cleanup(func() { must(t, s.Shutdown(context.Background())) })
	return s.URL()
}
