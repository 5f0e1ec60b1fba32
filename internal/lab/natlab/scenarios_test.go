//go:build linux

package natlab

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/doctor"
	"github.com/warren/warren/internal/lab/workload"
)

// wholeAttempt is longer than a member tries to connect, or keeps a silent direct path.
const wholeAttempt = 10 * time.Second

func TestBehindNATs(t *testing.T) {
	needLab(t)
	// They mostly wait, so all run at once. t.Parallel would allow one for each processor.
	var all sync.WaitGroup
	for name, scenario := range map[string]func(*testing.T){
		"ordinary NATs connect directly":       ordinaryNATs,
		"a randomising NAT is relayed by UDP":  relayedBehind(randomising, "udp"),
		"blocked UDP is relayed by WebSocket":  relayedBehind(blockingUDP, "websocket"),
		"a direct path is cut briefly":         cutFor(time.Second),
		"a direct path is cut until given up":  cutFor(wholeAttempt),
		"a member's address changes":           addressChanges,
		"the server is killed":                 serverKilled,
		"the doctor tells one NAT from others": doctorVisits,
	} {
		all.Go(func() { t.Run(name, scenario) })
	}
	all.Wait()
}

// directPair returns two players who have settled on a direct path.
func directPair(t *testing.T) (g *game, ada, bo *player) {
	t.Helper()
	g = newGame(t, fewMonsters, ordinary, ordinary)
	t.Logf("direct %v after joining", g.until("a direct path", g.direct))
	g.play(time.Second, "the server in reach", g.online)
	g.tell(Watch)
	return g, g.players[0], g.players[1]
}

// ordinaryNATs also holds Stats to the kernel's counters, read just before and just after.
func ordinaryNATs(t *testing.T) {
	g, ada, bo := directPair(t)
	type reading struct{ before, stats, after [2]uint64 }
	read := func() (r reading) {
		r.before[0], r.before[1] = ada.home.counters()
		g.tell(Report)
		r.after[0], r.after[1] = ada.home.counters()
		server, peer := ada.Stats.Server, ada.Stats.Peers[bo.Me]
		r.stats = [2]uint64{server.BytesIn + peer.BytesIn, server.BytesOut + peer.BytesOut}
		return r
	}
	first := read()
	g.play(wholeAttempt, "a direct path", g.direct)
	last := read()
	for i, way := range []string{"in", "out"} {
		got, least, most := last.stats[i]-first.stats[i], last.before[i]-first.after[i], last.after[i]-first.before[i]
		t.Logf("bytes %s: %d by Stats, %d to %d by the interface", way, got, least, most)
		if got < least*99/100 || got > most*101/100 {
			t.Errorf("Stats are more than 1%% from the interface's bytes %s", way)
		}
	}
	g.end()
}

func relayedBehind(sort nat, path string) func(*testing.T) {
	return func(t *testing.T) {
		g := newGame(t, fewMonsters, ordinary, sort)
		ada, bo := g.players[0], g.players[1]
		relayed := func() bool { return g.relayed() && ada.Stats.Server.Path == "udp" && bo.Stats.Server.Path == path }
		g.hear()
		g.until("the relay over "+path, relayed)
		g.play(wholeAttempt, "the relay over "+path, relayed)
		g.end()
	}
}

func cutFor(d time.Duration) func(*testing.T) {
	return func(t *testing.T) {
		g, ada, bo := directPair(t)
		restore := ada.home.cut(bo.home)
		noticed := g.until("the relay", g.relayed)
		g.hear()
		t.Logf("the slowest event took %v; Direct was false after %v", g.slowest(), noticed)
		g.play(d, "the relay", g.relayed)
		restore()
		t.Logf("direct again %v after the path was restored", g.until("a direct path again", g.direct))
		g.end()
	}
}

func addressChanges(t *testing.T) {
	g, ada, bo := directPair(t)
	before := bo.Members
	g.move(ada.home, ordinary)
	moved := time.Now()
	g.hear()
	t.Logf("the slowest event took %v", g.slowest())
	g.until("UDP and a direct path again", func() bool { return g.online() && g.direct() && ada.Stats.Server.Path == "udp" })
	t.Logf("direct again %v after the move", time.Since(moved).Round(time.Millisecond))
	g.until("the same members in the same seats", func() bool {
		return slices.EqualFunc(bo.Members, before, func(now, was warren.Member) bool {
			return now.ID == was.ID && now.Seat == was.Seat && !now.Away
		})
	})
	g.end()
}

func serverKilled(t *testing.T) {
	g, ada, bo := directPair(t)
	g.server.kill()
	offline := func() bool { return !ada.Online && !bo.Online }
	noticed := g.until("Online to be false", offline)
	g.play(wholeAttempt, "a direct path and no server", func() bool { return offline() && g.direct() })
	t.Logf("Online was false after %v; the slowest event took %v", noticed, g.slowest())
	t.Logf("fresh in view: %v", g.end().View)
}

func doctorVisits(t *testing.T) {
	n := newInternet(t)
	_, url := n.serve()
	open := &home{machine: newMachine(t)}
	open.public = n.connect(open.machine)
	for _, c := range []struct {
		from           *home
		udp, stun, nat doctor.Status
		found, summary string
	}{
		{open, doctor.OK, doctor.OK, doctor.OK, "There is none", "over UDP. Direct connections to other players should work"},
		{n.newHome(ordinary), doctor.OK, doctor.OK, doctor.OK, "keeps its mapping", "over UDP. Direct connections to other players should work"},
		{n.newHome(randomising), doctor.OK, doctor.OK, doctor.Warning, "changes its mapping", "over UDP. In a mesh, expect the server to relay"},
		{n.newHome(blockingUDP), doctor.Warning, doctor.Warning, doctor.Unknown, "cannot be tested", "over the WebSocket. In a mesh, expect the server to relay"},
	} {
		var r doctor.Report
		must(t, json.Unmarshal(c.from.finish(c.from.command(filepath.Join(programs, "warren"), "doctor", "--json", url), ""), &r))
		if !r.Playable || r.WebSocket.Status != doctor.OK || r.UDP.Status != c.udp || r.STUN.Status != c.stun || r.NAT.Status != c.nat ||
			!strings.Contains(r.NAT.Found, c.found) || !strings.Contains(r.Summary, c.summary) {
			t.Errorf("got\n%vwant UDP %s, STUN %s and NAT %s, with %q and %q", r, c.udp, c.stun, c.nat, c.found, c.summary)
		}
		if c.stun == doctor.OK && !strings.HasPrefix(r.PublicAddress, c.from.public+":") {
			t.Errorf("the public address is %q, want one at %s", r.PublicAddress, c.from.public)
		}
	}
}

// This has the processors to itself, as far as this package goes. Other work can
// still stall a player for three ticks, so a stale stretch is played again.
func TestFiveMembersBehindNATsPlayCoop(t *testing.T) {
	const stretch, stretches = 6 * time.Second, 3
	needLab(t)
	g := newGame(t, workload.Coop().Monsters, ordinary, ordinary, ordinary, randomising, blockingUDP)
	punchable := map[*player]bool{g.players[0]: true, g.players[1]: true, g.players[2]: true}
	paths := func() bool {
		return g.everyPair(func(p, other *player) bool {
			return p.direct(other) == (punchable[p] && punchable[other]) && (p.Stats.Server.Path == "udp") == (p != g.players[4])
		})
	}
	t.Logf("3 pairs direct and 7 relayed %v after joining", g.until("each pair on its best path", paths))
	g.play(farRound, "a full room", g.full)
	for range stretches {
		g.tell(Watch)
		g.play(stretch, "a full room", g.full)
		g.tell(Unwatch)
		check := g.judge()
		t.Logf("fresh in view: %v; fresh state: %v; the slowest event took %v", check.View, check.State, g.slowest())
		if check.Diverged = ""; check.Err() == nil { // writes have not stopped yet
			break
		}
	}
	g.until("each pair on its best path still", paths)
	must(t, g.end().Err())
}
