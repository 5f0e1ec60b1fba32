//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/lab/need"
)

// patience bounds every wait. Only a failing test comes near it.
const patience = 45 * time.Second

// binary is the command, without symbols as in the Docker image, which links sooner.
var binary string

func TestMain(m *testing.M) {
	if url := os.Getenv(servesVariable); url != "" {
		if err := serveFair(url); err != nil {
			log.Fatal(err)
		}
		return
	}
	need.Overlap()
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "warren-test-")
	if err != nil {
		return 1, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "warren")
	if out, err := exec.Command("go", "build", "-ldflags=-s", "-o", binary, ".").CombinedOutput(); err != nil {
		return 1, fmt.Errorf("go build: %w\n%s", err, out)
	}
	// No test may reach the user's own rooms.
	if err := os.Setenv("XDG_DATA_HOME", dir); err != nil {
		return 1, err
	}
	return m.Run(), nil
}

// patient returns a context that ends with the test, or with its patience.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// finish runs the command to its end.
func finish(t *testing.T, args ...string) (stdout, stderr string, err error) {
	var out, log bytes.Buffer
	cmd := exec.CommandContext(patient(t), binary, args...)
	cmd.Stdout, cmd.Stderr = &out, &log
	err = cmd.Run()
	return out.String(), log.String(), err
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	headless := filepath.Join(t.TempDir(), "walk.csv")
	if err := os.WriteFile(headless, []byte("0,1,2.5,3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"--open":                    {"serve", "--listen=0.0.0.0:0"},
		"nowhere":                   {"serve", "--listen=nowhere"},
		"the JWT key's file":        {"serve", "--listen=127.0.0.1:0", "--jwt-key="},
		"no key to sign with":       {"jwt", "--subject=ada"},
		"--seat-time":               {"serve", "--seat-time=0s"},
		"--keep":                    {"serve", "--keep=0s"},
		"--data is empty":           {"serve", "--listen=127.0.0.1:0", "--data="},
		"can't be used together":    {"serve", "--memory", "--data", t.TempDir()},
		"not a directory":           {"serve", "--listen=127.0.0.1:0", "--data", headless},
		"no server has kept rooms":  {"data", "check", "--data", t.TempDir()},
		"or pass --all":             {"data", "salvage"},
		`"often" is neither`:        {"bench", "hub", "--far-every=often"},
		"outside 1..4096":           {"bench", "hub", "--world=0"},
		"shorter than a tick":       {"bench", "smooth", "--duration=0s"},
		"walk.csv\": line 1":        {"bench", "trace", headless},
		"no such file or directory": {"bench", "hub", "--cpu-profile", filepath.Join(t.TempDir(), "no", "cpu.pprof")},
	} {
		stdout, stderr, err := finish(t, args...)
		if err == nil || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("warren %q: %v, printed %q and %q; want a failure that mentions %q", args, err, stdout, stderr, want)
		}
	}
}
