// Package godot_test runs the add-on in a real Godot. The other half of each test is a story in testdata.
package godot_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	"github.com/warren/warren/internal/lab/coop"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/server"
)

// out holds the add-on's zip, the projects made with it, and Godot's own settings.
var out string

func TestMain(m *testing.M) {
	if os.Getenv(coop.Variable) != "" {
		coop.Play(os.Args[1:])
		return
	}
	var err error
	if out, err = os.MkdirTemp("", "warren-godot"); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := os.RemoveAll(out); err != nil {
		log.Fatal(err)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var engine = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("WARREN_GODOT"); path != "" {
		return path, nil
	}
	return exec.LookPath("godot")
})

// needGodot returns the project of testdata, with the add-on in it. Godot comes from Debian unstable, which
// moves, so these labs alone skip even in CI.
func needGodot(t testing.TB) (project string) {
	t.Helper()
	need.Lab(t, "runs Godot")
	if _, err := engine(); err != nil {
		t.Skip("GODOT IS MISSING, SO THE ADD-ON IS UNTESTED: put godot on the PATH, or set WARREN_GODOT to what .ci/godot prints")
	}
	if runtime.GOOS != "linux" || os.Getenv("CGO_ENABLED") == "0" {
		need.Present(t, "Linux and cgo", errors.ErrUnsupported)
	}
	need.Programs(t, "gcc", "bash", "zip", "unzip")
	project, err := stories()
	must(t, err)
	return project
}

// run returns what a command has printed, and takes anything that Godot complains of for a failure.
func run(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err == nil && slices.ContainsFunc(strings.Split(string(output), "\n"), isComplaint) {
		err = errors.New("it has complained")
	}
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), err
}

func isComplaint(line string) bool {
	return strings.Contains(line, "ERROR:") || strings.Contains(line, "WARNING:")
}

// command returns one that lasts two minutes at most, and keeps Godot's settings out of the user's home.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "timeout", slices.Concat([]string{"120", program}, args)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // which timeout passes on
	cmd.Env = append(cmd.Environ(), "GODOT_SILENCE_ROOT_WARNING=1")
	for _, name := range []string{"DATA", "CONFIG", "CACHE"} {
		cmd.Env = append(cmd.Env, "XDG_"+name+"_HOME="+filepath.Join(out, name))
	}
	return cmd
}

func godot(ctx context.Context, project string, args ...string) *exec.Cmd {
	program, _ := engine() // needGodot has seen to the error
	return command(ctx, program, slices.Concat([]string{"--headless", "--path", project}, args)...)
}

var addOn = sync.OnceValues(func() (string, error) {
	// Reading these lets go test see that they have changed.
	for _, dir := range []string{".", "../c"} {
		if err := filepath.WalkDir(dir, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	lib := filepath.Join(out, "lib")
	if _, err := run(exec.Command("../c/build", lib, "linux-"+runtime.GOARCH)); err != nil {
		return "", err
	}
	pack := exec.Command("./pack", out, lib)
	pack.Env = append(pack.Environ(), "CFLAGS=-g -Wall -Wextra -Wshadow -Wconversion -Werror "+os.Getenv("CFLAGS"))
	zip, err := run(pack)
	return strings.TrimSpace(zip), err
})

// install copies a project, unzips the add-on into it, and has the editor import it.
func install(source string) (project string, err error) {
	zip, err := addOn()
	if err != nil {
		return "", err
	}
	project = filepath.Join(out, source)
	if err := os.CopyFS(project, os.DirFS(source)); err != nil {
		return "", err
	}
	if _, err := run(exec.Command("unzip", "-q", zip, "-d", project)); err != nil {
		return "", err
	}
	// Godot may abort on quitting straight after it has found an extension, any extension, unless it knew of it at the start.
	err = errors.Join(os.Mkdir(filepath.Join(project, ".godot"), 0o777),
		os.WriteFile(filepath.Join(project, ".godot/extension_list.cfg"), []byte("res://addons/warren/warren.gdextension\n"), 0o666))
	if err == nil {
		_, err = run(godot(context.Background(), project, "--import"))
	}
	return project, err
}

var stories = sync.OnceValues(func() (string, error) { return install("testdata") })

// A telling is a story that is running.
type telling struct {
	mu    sync.Mutex
	lines []string
	ended chan struct{}
	err   error
}

func tell(t testing.TB, project string, story ...string) *telling {
	return begin(t, godot(t.Context(), project, append([]string{"--"}, story...)...))
}

// begin starts a story, which the test fails with unless it reaches its end with no complaint but those that it expects.
func begin(t testing.TB, cmd *exec.Cmd) *telling {
	output, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	s := &telling{ended: make(chan struct{})}
	go func() {
		defer close(s.ended)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			s.mu.Lock()
			s.lines = append(s.lines, lines.Text())
			s.mu.Unlock()
		}
		s.err = errors.Join(cmd.Wait(), judge(s.lines))
	}()
	t.Cleanup(func() {
		if <-s.ended; s.err != nil {
			t.Errorf("%s: %v\n%s", cmd, s.err, strings.Join(s.lines, "\n"))
		}
	})
	return s
}

func judge(lines []string) error {
	var expected []string
	for _, line := range lines {
		if message, ok := strings.CutPrefix(line, "EXPECT "); ok {
			expected = append(expected, message)
		} else if isComplaint(line) {
			if len(expected) == 0 || !strings.Contains(line, expected[0]) {
				return fmt.Errorf("it did not expect %q", line)
			}
			expected = expected[1:]
		}
	}
	if len(expected) > 0 || !slices.Contains(lines, "THE END") {
		return fmt.Errorf("it has not reached its end, or has not printed %q", expected)
	}
	return nil
}

// said returns the rest of the first line that begins with a word.
func (s *telling) said(word string) (rest string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range s.lines {
		if rest, ok := strings.CutPrefix(line, word); ok {
			return strings.TrimSpace(rest), true
		}
	}
	return "", false
}

func (s *telling) isOver() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// until plays a Go member's frames, if there is one, until a condition holds. It gives up when a story has failed.
func until(t testing.TB, room *warren.Room, done func() bool, beside ...*telling) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for frames := time.Tick(16 * time.Millisecond); !done(); <-frames {
		if room != nil {
			must(t, room.Update())
		}
		if time.Now().After(deadline) || slices.ContainsFunc(beside, func(s *telling) bool { return s.isOver() && s.err != nil }) {
			t.Fatal("waited in vain")
		}
	}
}

func finish(t testing.TB, room *warren.Room, all ...*telling) {
	t.Helper()
	until(t, room, func() bool { return !slices.ContainsFunc(all, func(s *telling) bool { return !s.isOver() }) }, all...)
}

func startServer(t testing.TB, c server.Config) *server.Server {
	if c.Listen == "" {
		c.Listen = "127.0.0.1:0"
	}
	s, err := server.Start(c)
	must(t, err)
	t.Cleanup(func() { must(t, s.Shutdown(context.Background())) })
	return s
}

var lossy = warren.Conditions{Lag: 20 * time.Millisecond, Loss: 0.05}

// inBothModes runs a test in a mesh and in a hub, and gives it the settings for its stories.
func inBothModes(t *testing.T, test func(t *testing.T, mode warren.Mode, settings ...string)) {
	for name, mode := range map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub} {
		t.Run(name, func(t *testing.T) {
			test(t, mode, fmt.Sprint("hub=", mode == warren.Hub), fmt.Sprint("loss=", lossy.Loss))
		})
	}
}
