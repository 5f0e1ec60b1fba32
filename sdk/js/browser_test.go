package js_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/lab/browser"
	"github.com/warren/warren/orders"
)

// A table is a server, a Go member and the pages that play with it.
type table struct {
	*testing.T
	room *warren.Room
	open func() *browser.Page
}

func TestInAViteProject(t *testing.T) {
	browser.Need(t)
	dir := newProject(t, nil)
	modules, err := filepath.Abs("node_modules")
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("test/page"))
	}
	if err != nil {
		t.Fatal(err)
	}
	vites := []string{"vite7", "vite"} // the last one's build is played
	for _, vite := range vites {
		if out := run(t, dir, nil, "node", filepath.Join(modules, vite, "bin/vite.js"), "build", "--logLevel", "warn"); out != "" {
			t.Errorf("%s build warns:\n%s", vite, out)
		}
		if cores, _ := filepath.Glob(filepath.Join(dir, "dist/assets/warren-*.wasm")); len(cores) != 2 {
			t.Errorf("%s build has the cores %q, want the online one and the whole", vite, cores)
		}
	}
	site := browser.Serve(t, filepath.Join(dir, "dist"))

	t.Run("its types stand alone", func(t *testing.T) {
		run(t, dir, nil, "node", filepath.Join(modules, "typescript/bin/tsc"), "--noEmit", "--strict", "--target", "esnext",
			"--module", "preserve", "--allowImportingTsExtensions", "main.ts")
	})
	t.Run("under the dev server", func(t *testing.T) {
		b, online := browser.Start(t), "?url="+startServer(t)
		play := func(dir, vite, base, query, core string) {
			p := b.Open(devServer(t, dir, filepath.Join(modules, vite), base) + query)
			p.Wait(`globalThis.ship?.mine`)
			p.Wait(`performance.getEntriesByType("resource").findLast(({ name }) => name.endsWith(".wasm")).name.endsWith("/` + core + `")`)
			p.Close()
		}
		for _, vite := range vites {
			play(dir, vite, "/", online, "warren-online.wasm")
		}
		// A game in a workspace, whose packages are installed above it.
		member := filepath.Join(dir, "game")
		err := errors.Join(
			os.CopyFS(member, os.DirFS("test/page")),
			os.WriteFile(filepath.Join(member, "package.json"), []byte(`{"type": "module"}`), 0o600),
			os.WriteFile(filepath.Join(dir, "pnpm-workspace.yaml"), nil, 0o600),
		)
		if err != nil {
			t.Fatal(err)
		}
		play(member, "vite7", "/caves/", "", "warren.wasm")
	})

	play := func(name string, mode warren.Mode, story func(table)) {
		t.Run(name, func(t *testing.T) {
			url, b := startServer(t), browser.Start(t)
			room, err := warren.Join(t.Context(), url, game, warren.JoinOptions{Room: "twins", Settings: warren.Settings{Mode: mode}})
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = room.Leave() }()
			story(table{t, room, func() *browser.Page {
				p := b.Open(site + "?url=" + url)
				p.Wait(`globalThis.room`)
				return p
			}})
		})
	}
	play("a mesh is direct", warren.Mesh, func(tb table) {
		tb.playTogether(`room.members().filter((m) => m.direct).length === 2 && [...room.stats().peers.values()].every((p) => p.path === "webrtc")`)
	})
	play("a hub is on a data channel", warren.Hub, func(tb table) { tb.playTogether(`room.stats().server.path === "webrtc"`) })
	play("every field type", warren.Hub, table.agreeOnFields)
	play("sets of units", warren.Hub, table.agreeOnUnits)
	play("a reload", warren.Mesh, table.reload)
	play("a match", warren.Hub, table.shareAMatch)
}

// devServer runs Vite's, which bundles dependencies in another way than a build does.
func devServer(t *testing.T, dir, vite, base string) (url string) {
	const script = `const server = await (await import(process.argv[1])).createServer({base: process.argv[2], logLevel: "error", server: {host: "127.0.0.1"}});
		console.log((await server.listen()).resolvedUrls.local[0]);`
	cmd := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", script, filepath.Join(vite, "dist/node/index.js"), base)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		t.Cleanup(func() { _ = cmd.Wait() }) // it has been killed by then
		_, err = fmt.Fscanln(out, &url)
	}
	if err != nil {
		t.Fatal(err)
	}
	return url
}

func (tb table) must(err error) {
	if tb.Helper(); err != nil {
		tb.Fatal(err)
	}
}

// until plays the Go member's frames until something is so.
func (tb table) until(what string, done func() bool) {
	tb.Helper()
	frames := time.NewTicker(time.Second / 60)
	defer frames.Stop()
	for deadline := time.Now().Add(patience / 4); time.Now().Before(deadline); <-frames.C {
		if tb.must(tb.room.Update()); done() {
			return
		}
	}
	tb.Fatalf("never happened: %s", what)
}

func (tb table) untilPage(p *browser.Page, condition string) {
	tb.Helper()
	tb.until(condition, func() (so bool) {
		p.Eval("Boolean("+condition+")", &so)
		return so
	})
}

func (tb table) playTogether(connected string) {
	pages := []*browser.Page{tb.open(), tb.open()}
	_, err := ships.Spawn(tb.room, ship{Pos: warren.Vec3{X: 3, Z: 1}, Turn: warren.Quat{W: 1}, HP: 3})
	tb.must(err)
	for i, p := range pages {
		tb.untilPage(p, connected)
		p.Eval(fmt.Sprintf(`ship.set({pos: {x: %d, y: 0, z: 1}, hp: %[1]d})`, i+1), nil)
	}
	for _, p := range pages {
		tb.untilPage(p, `ships.all(room).map((s) => s.smooth()).filter((s) => s.pos.x === s.hp && s.pos.z === 1 && s.turn.w === 1).toArray().length === 3`)
	}
	tb.until("Go sees every ship where it is", func() bool {
		all := slices.Collect(ships.All(tb.room))
		return len(all) == 3 && !slices.ContainsFunc(all, func(s *warren.Entity[ship]) bool { return s.Smooth().Pos.X != float64(s.Value().HP) })
	})
}

func (tb table) agreeOnFields() {
	p := tb.open()
	var got []everything
	parcels.On(tb.room, func(m warren.Message[everything]) { got = append(got, m.Value) })
	things.OnSpawn(tb.room, func(e *warren.Entity[everything]) { got = append(got, e.Value()) })
	shelves.OnChange(tb.room, func(_ int, _, now everything) { got = append(got, now) })
	p.Eval(`things.spawn(room, sample); parcels.send(room, "others", sample); room.commit(shelves.put(1, sample))`, nil)
	tb.until("an entity, an event and an object reach Go", func() bool { return len(got) == 3 })
	for _, v := range got {
		if !reflect.DeepEqual(v, sample) {
			tb.Errorf("Go got\n%+v, want\n%+v", v, sample)
		}
	}

	thing, err := things.Spawn(tb.room, sample)
	tb.must(err)
	tb.must(parcels.Send(tb.room, warren.ToOthers(), sample))
	tb.must(tb.room.Commit(nil, shelves.Put(2, sample)))
	tb.untilPage(p, `received.length && shelves.get(room, 2).yes`)
	var spelled []string
	p.Eval(fmt.Sprintf(`[sample, things.get(room, %d).value(), received[0], shelves.get(room, 2)].map(spell)`, thing.ID()), &spelled)
	if len(slices.Compact(slices.Clone(spelled))) != 1 {
		tb.Errorf("the page's sample, and Go's entity, event and object:\n%s", strings.Join(spelled, "\n"))
	}
}

func (tb table) agreeOnUnits() {
	p, random := tb.open(), rand.New(rand.NewPCG(1, 2))
	for size := 0; size < 2000; size += 1 + size/4 {
		set, spread := orders.Units{}, uint64(1)<<random.IntN(20)
		ids := []string{}
		for id := uint64(1); len(set) < size; id += 1 + random.Uint64N(spread) + random.Uint64N(500)/499<<38 {
			set, ids = append(set, orders.UnitID(id)), append(ids, fmt.Sprintf("%dn", id))
		}
		want, err := bitpack.Marshal(&set)
		tb.must(err)
		var got string
		p.Eval(fmt.Sprintf(`{
			const ids = [%s], bytes = warren.marshal(warren.units, ids.toReversed());
			spell(warren.unmarshal(warren.units, bytes)) === spell(ids) ? [...bytes].map((b) => b.toString(16).padStart(2, "0")).join("") : "another set";
		}`, strings.Join(ids, ",")), &got)
		if got != fmt.Sprintf("%x", want) {
			tb.Fatalf("%d units: the page has %s, and Go %x", size, got, want)
		}
	}
}

func (tb table) reload() {
	const identity = `[room.me, ship.id, ship.value().hp, ships.all(room).toArray().length]`
	p := tb.open()
	var before, after [4]uint64
	p.Eval(`ship.set({hp: 42}); room.commit(shelves.put(0, sample)).then(() => `+identity+`)`, &before)
	hasHP := func(hp int) func() bool {
		return func() bool {
			s, ok := ships.Get(tb.room, warren.EntityID(before[1]))
			return ok && s.Value().HP == hp
		}
	}
	tb.until("the ship is hurt", hasHP(42))
	p.Reload()
	tb.untilPage(p, `globalThis.room`)
	if p.Eval(identity, &after); after != before {
		tb.Fatalf("member, ship, HP and ships are %v after a reload, and were %v", after, before)
	}
	p.Eval(`ship.set({hp: 43})`, nil)
	tb.until("the page still steers its ship", hasHP(43))
}

func (tb table) shareAMatch() {
	p, sim := tb.open(), &brew{Mix: 7}
	match, err := war.Start(tb.room, sim)
	tb.must(err)
	match.OnDesync(func(d orders.Desync) { tb.Errorf("desync: %+v", d) })
	tb.must(march.Issue(match, marchOrder{orders.Units{match.NewID(), 5}, 10}))
	tb.until("Go's first march", func() bool { return sim.Marches == 1 })

	var id string
	p.Eval(`globalThis.sim = new Brew(); globalThis.match = war.start(room, sim);
		march.issue(match, {squad: [match.newId(), 3n, 4n], to: 999}); String(match.newId() >> 38n)`, &id)
	if id == "0" || id == fmt.Sprint(match.NewID()>>38) {
		tb.Errorf("the page's units come from source %s, which is not its own", id)
	}
	tb.must(march.Issue(match, marchOrder{orders.Units{1}, 0}))
	joined := match.Turn()
	tb.until("two seconds' hashes have been compared", func() bool { return sim.Marches == 3 && match.Turn() > joined+120 })
	p.Eval(`match.setPaused(true)`, nil)
	tb.until("both have stopped on one turn", func() bool {
		var turn uint64
		p.Eval(`match.paused ? match.turn : 0`, &turn)
		return match.Paused() && turn == match.Turn()
	})
	var theirs brew
	if p.Eval(`sim`, &theirs); theirs != *sim {
		tb.Errorf("the page has %+v, and Go %+v", theirs, *sim)
	}
}
