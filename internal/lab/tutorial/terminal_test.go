//go:build unix

package tutorial_test

import (
	"bytes"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience is long enough for a build on a machine that is busy with much else.
const patience = 8 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A shell is where commands are typed.
type shell struct {
	dir string
	env []string
}

func (s shell) with(env ...string) shell { return shell{s.dir, slices.Concat(s.env, env)} }

// A terminal is a script that is running, and what it has printed.
type terminal struct {
	t      *testing.T
	script string
	keys   io.Writer
	group  int
	ended  chan struct{}
	err    error

	mu      sync.Mutex
	printed bytes.Buffer
}

// start runs a script in a process group of its own, until it ends or the test does.
func (s shell) start(t *testing.T, script string) *terminal {
	term := &terminal{t: t, script: script, ended: make(chan struct{})}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, term, term
	cmd.Env, cmd.SysProcAttr = append(cmd.Environ(), s.env...), &syscall.SysProcAttr{Setpgid: true}
	keys, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	term.keys, term.group = keys, cmd.Process.Pid
	go func() {
		term.err = cmd.Wait()
		close(term.ended)
	}()
	t.Cleanup(func() {
		term.stop(syscall.SIGKILL)
		if screen := term.screen(); t.Failed() {
			t.Logf("$ %s\n%s", script, screen[max(0, len(screen)-1000):])
		}
	})
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.printed.Write(p)
}

func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return strings.TrimSpace(term.printed.String())
}

// line is the last that was printed.
func (term *terminal) line() string {
	screen := term.screen()
	return screen[strings.LastIndexByte(screen, '\n')+1:]
}

func (term *terminal) isOver() bool {
	select {
	case <-term.ended:
		return true
	default:
		return false
	}
}

func (term *terminal) stop(signal syscall.Signal) {
	if !term.isOver() {
		_ = syscall.Kill(-term.group, signal) // it may just have ended
	}
	<-term.ended
}

func (term *terminal) until(what string, done func() bool) {
	term.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		over := term.isOver()
		if done() {
			return
		}
		if over || time.Now().After(deadline) {
			term.t.Fatalf("waited in vain for %s from: %s", what, term.script)
		}
	}
}

// says waits for a text anywhere on the screen.
func (term *terminal) says(text string) {
	term.t.Helper()
	term.until(text, func() bool { return strings.Contains(term.screen(), text) })
}

// shows waits until the last line has a text.
func (term *terminal) shows(text string) {
	term.t.Helper()
	term.until(text, func() bool { return strings.Contains(term.line(), text) })
}

// succeeds waits for the script to end well.
func (term *terminal) succeeds() {
	term.t.Helper()
	term.until("success", func() bool { return term.isOver() && term.err == nil })
}
