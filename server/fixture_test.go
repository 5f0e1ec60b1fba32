package server

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/auth"
)

// Each archive in testdata is a data directory as a release left it, which all later releases must open.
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
type guests struct{ Ada, Bo, Cy, Di guest }

func furnish(t *testing.T, r *warren.Room) guest {
	commit(t, r, levels.Put(0, fixtureLevel), doors.Put(12, door{Open: true}), bags.Put(0, fixtureBag))
	return guest{r.Me(), r.Ticket()}
}

// writeFixture leaves ada and bo in the room "occupied", and cy's things in the room "empty".
func writeFixture(t *testing.T, root string) {
	s, _ := start(t, Config{Data: filepath.Join(root, "data")})
	var g guests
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

	s, _ = start(t, Config{Data: filepath.Join(root, "data"), JWTSecret: sharedSecret})
	di := join(t, s, fixtureAccount(t, "di"))
	g.Di = furnish(t, di)
	must(t, errors.Join(di.SetOpen(false), di.Leave(), s.Shutdown(t.Context())))

	text, err := json.MarshalIndent(g, "", "\t")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(root, "guests.json"), text, 0o600))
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

func TestThisReleaseOpensItsOwnStore(t *testing.T) {
	root := t.TempDir()
	writeFixture(t, root)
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
	fixtures, err := filepath.Glob(filepath.Join("testdata", "*.zip"))
	if len(fixtures) == 0 {
		t.Fatalf("there are no fixtures: %v", err)
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			archive, err := zip.OpenReader(fixture)
			must(t, err)
			root := t.TempDir()
			must(t, errors.Join(os.CopyFS(root, archive), archive.Close()))
			checkFixture(t, root)
		})
	}
}
