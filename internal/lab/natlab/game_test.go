//go:build linux

package natlab

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/workload"
)

// A process is a built program that runs until the test ends.
type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	in    io.Writer
	out   *os.File
	lines *bufio.Reader
}

func (m machine) start(program string, args ...string) *process {
	m.t.Helper()
	p := &process{t: m.t, cmd: m.command(append([]string{filepath.Join(programs, program)}, args...)...)}
	var log bytes.Buffer
	out, theirs, err := os.Pipe()
	must(m.t, err)
	defer func() { _ = theirs.Close() }()
	p.out, p.lines, p.cmd.Stdout, p.cmd.Stderr = out, bufio.NewReader(out), theirs, &log
	p.in, err = p.cmd.StdinPipe()
	must(m.t, err)
	must(m.t, p.cmd.Start())
	m.t.Cleanup(func() {
		p.kill()
		_ = out.Close()
		if m.t.Failed() && log.Len() > 0 {
			m.t.Logf("%s %q said:\n%s", program, args, &log)
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	_ = p.cmd.Wait()
}

func (p *process) line() []byte {
	p.t.Helper()
	must(p.t, p.out.SetReadDeadline(time.Now().Add(patience)))
	line, err := p.lines.ReadBytes('\n')
	if err != nil {
		p.t.Fatalf("%v has stopped answering: %v", p.cmd, err)
	}
	return line
}

// serve starts the server and returns its URL.
func (n *internet) serve() (*process, string) {
	n.t.Helper()
	p := n.start("warren", "serve", "--open", "--listen="+serverIP+":7450", "--stun-port=7451", "--data", n.t.TempDir())
	return p, strings.TrimSpace(string(p.line()))
}

// A player is a member's process in its home, and the last that it reported.
type player struct {
	*process
	Status
	home    *home
	journal string
}

func (p *player) direct(other *player) bool {
	i := slices.IndexFunc(p.Members, func(m warren.Member) bool { return m.ID == other.Me })
	return i >= 0 && p.Members[i].Direct
}

// A game is a server, and a mesh of one player behind each of some NATs.
type game struct {
	*internet
	server  *process
	world   workload.World
	players []*player
}

// fewMonsters leave the processors free for scenarios that run side by side.
const fewMonsters = 20

// newGame returns when everyone has joined.
func newGame(t *testing.T, monsters int, nats ...nat) *game {
	t.Helper()
	g := &game{internet: newInternet(t), world: workload.Coop()}
	g.world.Players, g.world.Monsters = len(nats), monsters
	var url string
	g.server, url = g.serve()
	for _, sort := range nats {
		g.players = append(g.players, &player{home: g.newHome(sort), journal: filepath.Join(t.TempDir(), "journal")})
	}
	for i, p := range g.players {
		p.process = p.home.start("player", "-url="+url, "-journal="+p.journal,
			fmt.Sprint("-index=", i), fmt.Sprint("-players=", len(nats)), fmt.Sprint("-monsters=", monsters))
	}
	g.tell(Report)
	return g
}

// tell has every player obey a command, which takes a frame.
func (g *game) tell(c Command) {
	g.t.Helper()
	for _, p := range g.players {
		_, _ = fmt.Fprintln(p.in, c) // reading finds a player that has ended
	}
	for _, p := range g.players {
		p.Status = Status{}
		must(g.t, json.Unmarshal(p.line(), &p.Status))
	}
}

func (g *game) fail(format string, args ...any) {
	g.t.Helper()
	for i, p := range g.players {
		g.t.Logf("player %d: %+v", i, p.Status)
	}
	g.t.Fatalf(format, args...)
}

// until plays until something is so, and returns how long that took.
func (g *game) until(what string, so func() bool) time.Duration {
	g.t.Helper()
	start := time.Now()
	for g.tell(Report); !so(); g.tell(Report) {
		if time.Since(start) > patience {
			g.fail("waited %v for %s", patience, what)
		}
	}
	return time.Since(start).Round(time.Millisecond)
}

// play plays for d, and fails if something is ever not so.
func (g *game) play(d time.Duration, what string, so func() bool) {
	g.t.Helper()
	for start := time.Now(); time.Since(start) < d; {
		if g.tell(Report); !so() {
			g.fail("after %v, wanted %s", time.Since(start), what)
		}
	}
}

// everyPair reports whether something is so of each player and each other.
func (g *game) everyPair(so func(p, other *player) bool) bool {
	for _, p := range g.players {
		for _, other := range g.players {
			if p != other && !so(p, other) {
				return false
			}
		}
	}
	return true
}

func (g *game) direct() bool {
	return g.everyPair(func(p, other *player) bool { return p.direct(other) && p.Stats.Peers[other.Me].Path == "webrtc" })
}

func (g *game) relayed() bool {
	return g.everyPair(func(p, other *player) bool { return !p.direct(other) && p.Stats.Peers[other.Me].Path == "relay" })
}

func (g *game) online() bool {
	return !slices.ContainsFunc(g.players, func(p *player) bool { return !p.Online })
}

// hear plays until an event that each player has yet to send has reached all others.
func (g *game) hear() time.Duration {
	g.t.Helper()
	g.tell(Report)
	sent := map[*player]int{}
	for _, p := range g.players {
		sent[p] = p.Sent
	}
	return g.until("new events", func() bool {
		return g.everyPair(func(p, other *player) bool { return p.From[other.Me].Last > sent[other] })
	})
}

// slowest is the longest that any event has taken since Watch.
func (g *game) slowest() (d time.Duration) {
	for _, p := range g.players {
		for _, heard := range p.From {
			d = max(d, heard.Slowest)
		}
	}
	return d.Round(time.Millisecond)
}

func (g *game) judge() workload.Check {
	g.t.Helper()
	g.tell(Journal)
	var journals []io.Reader
	for _, p := range g.players {
		journal, err := os.ReadFile(p.journal)
		must(g.t, err)
		journals = append(journals, bytes.NewReader(journal))
	}
	check, err := g.world.Judge(journals)
	must(g.t, err)
	return check
}

// farRound is how long motion out of view may wait for its turn.
const farRound = 2500 * time.Millisecond

// end stops all writes, and wants everyone to have every event and every entity's last value.
func (g *game) end() (check workload.Check) {
	g.t.Helper()
	g.hear()
	g.tell(Rest)
	g.until("every event", func() bool {
		return g.everyPair(func(p, other *player) bool { return p.From[other.Me].Last == other.Sent })
	})
	for start := time.Now(); time.Since(start) < patience; {
		g.play(farRound, "a full room", g.full)
		if check = g.judge(); check.Diverged == "" {
			return check
		}
	}
	g.fail("%v", check.Err())
	return check
}

func (g *game) full() bool {
	return !slices.ContainsFunc(g.players, func(p *player) bool { return len(p.Members) != len(g.players) })
}
