package server

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/server/auth"
	"github.com/warren/warren/internal/server/store/db"
	"github.com/warren/warren/internal/server/store/format1"
	"github.com/warren/warren/internal/server/store/format1/oldcluster"
	"github.com/warren/warren/orders"
)

// Each archive in testdata is a data directory as a release left it, or the streams of a cluster, which all later releases must open.
// The server that wrote format-1-killed.zip and the node that wrote format-1-cluster.zip were killed as writeFixture returned.
var fixtureName = flag.String("write-fixture", "", "write testdata/NAME.zip with this release")

// These definitions are in the fixtures, and must never change.
type (
	knight struct {
		Pos warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
		HP  int         `warren:"min=0,max=1023"`
	}
	level struct {
		Seed uint64
		Name string `warren:"max=40"`
	}
	door struct{ Open bool }
	bag  struct {
		Gold  int      `warren:"min=0,max=1023"`
		Items []string `warren:"max=8"`
	}
)

var (
	castle  = warren.NewGame("keep")
	knights = warren.DefineKind[knight](castle, "knight", warren.KindOptions{})
	rats    = warren.DefineKind[knight](castle, "rat", warren.KindOptions{Control: warren.ZoneMaster})
	levels  = warren.DefineObjects[level](castle, "level", warren.ObjectOptions{})
	doors   = warren.DefineObjects[door](castle, "door", warren.ObjectOptions{Reach: warren.PerZone})
	bags    = warren.DefineObjects[bag](castle, "bag", warren.ObjectOptions{Reach: warren.Private})
)

// These are in the fixtures too.
const (
	fixturePassphrase = "open sesame"
	fixtureZone       = warren.ZoneID(3)
)

var (
	fixtureLevel  = level{Seed: 1<<63 + 5, Name: "Höhle"}
	fixtureBag    = bag{Gold: 250, Items: []string{"rope", "lamp"}}
	fixtureKnight = knight{Pos: warren.Vec2{X: 10.5, Y: 20.25}, HP: 77}
	fixtureRat    = knight{Pos: warren.Vec2{X: 1, Y: 2}, HP: 3}
)

const fixtureKeep = 200 * 365 * 24 * time.Hour

// A guest is what a player's own machine would have remembered.
type guest struct {
	ID     warren.MemberID
	Ticket string
}

// guests are kept in a fixture's guests.json, beside its directory "data".
type guests struct {
	Ada, Bo, Cy, Di guest
	Siege           *siegeGuests // nil in the first fixture, which has no such rooms
}

func furnish(t *testing.T, r *warren.Room) guest {
	commit(t, r, levels.Put(0, fixtureLevel), doors.Put(12, door{Open: true}), bags.Put(0, fixtureBag))
	return guest{r.Me(), r.Ticket()}
}

// writeFixture leaves ada and bo in the room "occupied", cy's things in the room "empty", and di's in "closed".
// It returns the last of its servers, which is still running.
func writeFixture(t *testing.T, root string, c Config) *Server {
	var g guests
	withAccounts := c
	withAccounts.JWTSecret = sharedSecret
	s, _ := start(t, withAccounts)
	di := join(t, s, fixtureAccount(t, "di"))
	g.Di = furnish(t, di)
	must(t, errors.Join(di.SetOpen(false), di.Leave(), s.Shutdown(t.Context())))

	s, _ = start(t, c)
	cy := join(t, s, warren.JoinOptions{Room: "empty", Zone: fixtureZone})
	g.Cy = furnish(t, cy)
	must(t, cy.Leave())

	o := warren.JoinOptions{Room: "occupied", Name: "ada", Zone: fixtureZone, Passphrase: fixturePassphrase, Settings: warren.Settings{Mode: warren.Hub, Seats: 4}}
	ada := join(t, s, o)
	o.Name = "bo"
	bo := join(t, s, o)
	g.Ada, g.Bo = furnish(t, ada), guest{bo.Me(), bo.Ticket()}
	bo.OnInvite(func(i warren.Invitation) { must(t, i.Accept()) })
	playUntil(t, "ada knows of bo", func() bool { return len(ada.Members()) == 2 }, ada, bo)
	must(t, ada.Invite(bo.Me()))
	_, err := knights.Spawn(ada, fixtureKnight)
	must(t, err)
	_, err = rats.Spawn(ada, fixtureRat)
	must(t, err)
	playUntil(t, "bo is in the party and sees all", func() bool { return len(bo.Party()) == 2 && seesAll(bo) }, ada, bo)
	must(t, s.Shutdown(t.Context()))

	s, _ = start(t, c)
	g.Siege = writeSiege(t, s)

	text, err := json.MarshalIndent(g, "", "\t")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(root, "guests.json"), text, 0o600))
	return s
}

func seesAll(r *warren.Room) bool {
	k, rat := slices.Collect(knights.All(r)), slices.Collect(rats.All(r))
	return len(k) == 1 && k[0].Value() == fixtureKnight && len(rat) == 1 && rat[0].Value() == fixtureRat
}

func checkFixture(t *testing.T, root string) {
	var g guests
	text, err := os.ReadFile(filepath.Join(root, "guests.json"))
	must(t, errors.Join(err, json.Unmarshal(text, &g)))
	s, _ := start(t, Config{Data: filepath.Join(root, "data"), Keep: fixtureKeep})
	back := func(as guest, o warren.JoinOptions, want bag) *warren.Room {
		t.Helper()
		o.Ticket = as.Ticket
		r := join(t, s, o)
		if got := bags.Get(r, 0); r.Me() != as.ID || got.Gold != want.Gold || !slices.Equal(got.Items, want.Items) {
			t.Errorf("member %d of %q is back as %d, with %v; want %v", as.ID, o.Room, r.Me(), got, want)
		}
		if r.Zone() != fixtureZone || levels.Get(r, 0) != fixtureLevel || !doors.Get(r, 12).Open {
			t.Errorf("%q: in zone %d, with level %v and door %v", o.Room, r.Zone(), levels.Get(r, 0), doors.Get(r, 12))
		}
		commit(t, r, doors.Put(13, door{Open: true}))
		return r
	}

	if _, err := tryJoin(t, s, warren.JoinOptions{Room: "occupied", Passphrase: "open barley"}); !errors.Is(err, warren.ErrRefused) {
		t.Errorf("with a wrong passphrase: %v, want ErrRefused", err)
	}
	occupied := warren.JoinOptions{Room: "occupied", Passphrase: fixturePassphrase}
	ada := back(g.Ada, occupied, fixtureBag)
	if m := ada.Members(); len(m) != 2 || m[1].ID != g.Bo.ID || m[1].Name != "bo" {
		t.Errorf("the members are %v, want ada and bo", m)
	}
	bo := back(g.Bo, occupied, bag{})
	playUntil(t, "both see the knight and the rat", func() bool { return seesAll(ada) && seesAll(bo) }, ada, bo)
	if party := bo.Party(); !slices.Equal(party, []warren.MemberID{g.Ada.ID, g.Bo.ID}) || len(slices.Collect(knights.Owned(ada))) != 1 {
		t.Errorf("the party is %v, want ada with her knight, and bo", party)
	}
	back(g.Cy, warren.JoinOptions{Room: "empty", Zone: fixtureZone}, fixtureBag)
	if g.Siege != nil {
		t.Run("siege", func(t *testing.T) { checkSiege(t, s, *g.Siege) }) // whose members leave before the server stops
	}
	must(t, s.Shutdown(t.Context()))
	checkClosedRoom(t, root, g.Di)
}

// fixtureAccount is for the room "closed", which has labels, and knows di by her subject.
func fixtureAccount(t *testing.T, subject string) warren.JoinOptions {
	token := mint(t, auth.Claims{Subject: subject})
	return warren.JoinOptions{Room: "closed", Auth: token, Zone: fixtureZone, Settings: warren.Settings{Labels: map[string]string{"by": subject}}}
}

func checkClosedRoom(t *testing.T, root string, as guest) {
	s, _ := start(t, Config{Data: filepath.Join(root, "data"), Keep: fixtureKeep, JWTSecret: sharedSecret})
	eve := fixtureAccount(t, "eve")
	if _, err := tryJoin(t, s, eve); !errors.Is(err, warren.ErrRefused) {
		t.Errorf("a newcomer to the closed room: %v, want ErrRefused", err)
	}
	di := join(t, s, fixtureAccount(t, "di"))
	if di.Ticket() != as.Ticket || bags.Get(di, 0).Gold != fixtureBag.Gold {
		t.Errorf("di is back as member %d, with %v", di.Me(), bags.Get(di, 0))
	}
	must(t, di.SetOpen(true))
	playUntil(t, "her room is listed", func() bool {
		rooms, err := warren.List(t.Context(), s.URL(), castle, warren.ListOptions{Auth: eve.Auth, Labels: map[string]string{"by": "di"}})
		must(t, err)
		return len(rooms) == 1
	}, di)
}

// The game "siege" has what came after the first fixture. Its definitions must never change either.
type (
	scroll struct {
		Text string `warren:"max=60000"`
	}
	// An army's steps count the turns that it has run.
	army    struct{ steps, soldiers uint64 }
	recruit struct{ Soldiers uint8 }
)

func (a *army) WriteBits(w *bitpack.Writer) { w.Uvarint(a.steps); w.Uvarint(a.soldiers) }
func (a *army) ReadBits(r *bitpack.Reader)  { a.steps, a.soldiers = r.Uvarint(), r.Uvarint() }
func (a *army) Step(orders.Turn)            { a.steps++ }

var (
	siege    = warren.NewGame("siege")
	scrolls  = warren.DefineObjects[scroll](siege, "scroll", warren.ObjectOptions{})
	purses   = warren.DefineObjects[bag](siege, "purse", warren.ObjectOptions{Reach: warren.Private})
	battle   = orders.Define[*army](siege, "battle", orders.Options{Turn: 20 * time.Millisecond})
	recruits = orders.DefineOrder(battle, "recruit", func(a *army, _ warren.MemberID, r recruit) { a.soldiers += uint64(r.Soldiers) })
)

// fixtureScrolls make a room of 1.2 MB, which is stored in several chunks.
const fixtureScrolls = 20

func fixtureScroll(i int) scroll { return scroll{strings.Repeat(string(rune('a'+i)), 60_000)} }

// Ed and Flo are in the middle of a match, in a room that Gus has left. Hal's room was deleted.
type siegeGuests struct {
	Ed, Flo, Gus, Hal guest
	Turn              uint64 // one that both have run
}

func joinSiege(t *testing.T, s *Server, room string, as guest) *warren.Room {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	r, err := warren.Join(ctx, s.URL(), siege, warren.JoinOptions{Room: room, Ticket: as.Ticket})
	must(t, err)
	t.Cleanup(func() { _ = r.Leave() }) // the server may be gone
	if as.Ticket != "" && r.Me() != as.ID {
		t.Errorf("member %d of %q is back as %d", as.ID, room, r.Me())
	}
	return r
}

// fight has two members each recruit some soldiers, and returns a turn by which both see a total.
func fight(t *testing.T, ed, flo *warren.Room, each uint8, total uint64) (turn uint64) {
	t.Helper()
	var armies [2]army
	var matches [2]*orders.Match
	for i, r := range []*warren.Room{ed, flo} {
		var err error
		matches[i], err = battle.Start(r, &armies[i])
		must(t, err)
		must(t, recruits.Issue(matches[i], recruit{each}))
	}
	playUntil(t, "both armies are complete", func() bool { return armies[0].soldiers == total && armies[1].soldiers == total }, ed, flo)
	for i, m := range matches {
		if armies[i].steps != m.Turn() {
			t.Errorf("an army has taken %d steps by turn %d", armies[i].steps, m.Turn())
		}
	}
	return min(matches[0].Turn(), matches[1].Turn())
}

func writeSiege(t *testing.T, s *Server) *siegeGuests {
	var g siegeGuests
	hal := joinSiege(t, s, "deleted", guest{})
	commit(t, hal, scrolls.Put(0, scroll{"burn this"}))
	g.Hal = guest{hal.Me(), hal.Ticket()}
	must(t, errors.Join(hal.Leave(), s.rooms.Delete("siege/deleted", "")))

	scribe := joinSiege(t, s, "library", guest{})
	for i := range fixtureScrolls {
		commit(t, scribe, scrolls.Put(i, fixtureScroll(i)))
	}
	must(t, scribe.Leave())

	ed, flo, gus := joinSiege(t, s, "field", guest{}), joinSiege(t, s, "field", guest{}), joinSiege(t, s, "field", guest{})
	commit(t, gus, purses.Put(0, fixtureBag))
	g.Ed, g.Flo, g.Gus = guest{ed.Me(), ed.Ticket()}, guest{flo.Me(), flo.Ticket()}, guest{gus.Me(), gus.Ticket()}
	must(t, gus.Leave())
	playUntil(t, "gus has gone", func() bool { return len(ed.Members()) == 2 }, ed, flo)
	g.Turn = fight(t, ed, flo, 100, 200)
	return &g
}

func checkSiege(t *testing.T, s *Server, g siegeGuests) {
	if turn := fight(t, joinSiege(t, s, "field", g.Ed), joinSiege(t, s, "field", g.Flo), 1, 202); turn <= g.Turn {
		t.Errorf("the match is at turn %d, and had reached %d before", turn, g.Turn)
	}
	if got := purses.Get(joinSiege(t, s, "field", g.Gus), 0); got.Gold != fixtureBag.Gold || !slices.Equal(got.Items, fixtureBag.Items) {
		t.Errorf("gus is back with %v, want %v", got, fixtureBag)
	}
	reader := joinSiege(t, s, "library", guest{})
	for i := range fixtureScrolls {
		if got := scrolls.Get(reader, i); got != fixtureScroll(i) {
			t.Errorf("scroll %d has %d bytes, and is not as it was written", i, len(got.Text))
		}
	}
	if r := joinSiege(t, s, "deleted", guest{}); scrolls.Get(r, 0).Text != "" || r.Ticket() == g.Hal.Ticket {
		t.Errorf("the deleted room is back, with %v", scrolls.Get(r, 0))
	}
}

func TestThisReleaseOpensItsOwnStore(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must(t, writeFixture(t, root, Config{Data: filepath.Join(root, "data")}).Shutdown(t.Context()))
	if *fixtureName != "" {
		must(t, os.MkdirAll("testdata", 0o755))
		// An earlier release's fixture is never replaced.
		file, err := os.OpenFile(filepath.Join("testdata", *fixtureName+".zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		must(t, err)
		archive := zip.NewWriter(file)
		must(t, errors.Join(archive.AddFS(os.DirFS(root)), archive.Close(), file.Close()))
	}
	checkFixture(t, root)
}

func TestTheStoresOfEarlierReleasesOpen(t *testing.T) {
	t.Parallel()
	fixtures, err := filepath.Glob(filepath.Join("testdata", "*.zip"))
	if len(fixtures) == 0 {
		t.Fatalf("there are no fixtures: %v", err)
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			t.Parallel()
			archive, err := zip.OpenReader(fixture)
			must(t, err)
			root := t.TempDir()
			must(t, errors.Join(os.CopyFS(root, archive), archive.Close()))
			if _, err := os.Stat(filepath.Join(root, "streams.json")); err == nil {
				migrateCluster(t, fixture, filepath.Join(root, "data"))
			}
			checkFixture(t, root)
		})
	}
}

// migrateCluster loads a fixture's streams into NATS, and brings their rooms over to a data directory.
func migrateCluster(t *testing.T, fixture, dir string) {
	nats := oldcluster.Start(t, "", oldcluster.Fixture(t, fixture))
	cluster, err := format1.OpenCluster(t.Context(), "nats://"+nats.Addr, 0, slog.New(slog.DiscardHandler))
	must(t, err)
	defer cluster.Close()
	must(t, os.Mkdir(dir, 0o700))
	s, err := db.Open(db.File(dir), db.Options{})
	must(t, err)
	_, err = cluster.CopyTo(t.Context(), s)
	must(t, errors.Join(err, s.Close()))
}
