package bind

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// meet returns a host, which is the zone's master, and a Go member.
func meet(t *testing.T) (*host, *warren.Room) {
	n := virtual.New(t, virtual.Options{})
	h := newHost(t, n)
	h.play(1)
	bo, err := n.NewMember().Join(caves, warren.JoinOptions{Room: "den"})
	if err != nil {
		t.Fatal(err)
	}
	h.play(30)
	return h, bo
}

func onlyWolf(t *testing.T, r *warren.Room) *warren.Entity[wolf] {
	t.Helper()
	all := slices.Collect(wolves.All(r))
	if len(all) != 1 {
		t.Fatalf("there are %d wolves", len(all))
	}
	return all[0]
}

func TestAJoinThatIsGivenUpAsItSucceedsFreesItsSeat(t *testing.T) {
	h, bo := meet(t)
	game := h.must(h.raw(pack(opDefine, 0, definitions()))).handle()
	late := h.must(h.raw(pack(opJoin, game, joinArguments()))).handle()
	<-h.woken
	ended := h.session.rooms[late].ended
	h.must(h.raw(pack(opClose, late)))
	<-ended
	if h.play(30); len(bo.Members()) != 2 {
		t.Errorf("the members are %+v", bo.Members())
	}
}

func TestValuesPassInTheHostsOwnOrder(t *testing.T) {
	h, bo := meet(t)
	h.must(h.call(opSpawn, 0, wolfValue(40, 1.501, -7.0, 8.0)))
	h.play(30)
	seen := onlyWolf(t, bo)
	if want := (wolf{Pos: warren.Vec2{X: 1.5}, HP: 40, Marks: []int16{-7, 8}}); !reflect.DeepEqual(seen.Value(), want) {
		t.Fatalf("Go sees %+v, want %+v", seen.Value(), want)
	}

	if err := seen.Hold(nil); err != nil {
		t.Fatal(err)
	}
	h.play(60)
	if err := seen.Set(wolf{Pos: warren.Vec2{X: 9}, HP: 3}); err != nil {
		t.Fatal(err)
	}
	got := h.play(60)
	values, drawn := got.all(tagValue), got.all(tagDrawn)
	if last := values[len(values)-1].blobs[0]; last != string(wolfValue(3, 9)) {
		t.Errorf("the host sees %x", last)
	}
	end := string(pack(9.0, 0.0, 0.0))
	if last := drawn[len(drawn)-1].blobs[0]; drawn[0].blobs[0] == end || drawn[0].blobs[0] == string(pack(1.5, 0.0, 0.0)) || last != end { // it glides for one of 30 ticks
		t.Errorf("it is drawn in %d places, and ends at %x", len(drawn), last)
	}
	if got := h.play(1); len(got.records) != 1 {
		t.Errorf("a frame in which nothing changes has more than its status: %+v", got.records)
	}
}

func TestACommandsHandlerRunsBeforeTheEntityIsHandedOver(t *testing.T) {
	h, bo := meet(t)
	handle := h.must(h.call(opSpawn, 0, wolfValue(100, 0))).handle()
	h.play(30)
	hp, seen := 100.0, onlyWolf(t, bo)
	h.handle = func(r reply) []byte {
		for range r.all(tagEvent) {
			hp--
			h.must(h.call(opSet, handle, false, wolfValue(hp, 0)))
		}
		return nil
	}
	bites.On(bo, func(warren.Message[crate]) {
		v := seen.Value()
		v.HP--
		if err := seen.Set(v); err != nil {
			t.Error(err)
		}
	})
	for i := range 40 {
		if err := bites.Send(bo, warren.ToOwner(seen.ID()), crate{}); err != nil || i == 10 && seen.Hold(nil) != nil {
			t.Fatal("a bite or the hold was refused")
		}
		h.play(1)
	}
	if h.play(60); !seen.Mine() || hp == 100 || seen.Value().HP != 60 {
		t.Errorf("after 40 bites, %v of them at the host, the wolf has %d HP; handed over: %v", 100-hp, seen.Value().HP, seen.Mine())
	}
}

func TestAChangeIsAskedAgainAfterAnothersCommitAndWhileLeaving(t *testing.T) {
	h, bo := meet(t)
	asked := 0
	h.handle = func(r reply) []byte {
		for _, question := range r.all(tagEdit) {
			asked++
			in := reader{data: []byte(question.blobs[0])}
			return pack(in.f64() + 1)
		}
		return nil
	}
	if err := bo.Commit(nil, crates.Put(5, crate{10})); err != nil {
		t.Fatal(err)
	}
	h.net.Run(5 * virtual.Frame)
	h.must(h.call(opCommit, 77, 0, 0, editChange, int64(5), ""))
	h.must(h.finish(h.call(opLeave)))
	last := h.update()
	if done := last.all(tagDone); last.code != codeClosed || len(done) != 1 || !slices.Equal(done[0].numbers[1:], []uint64{77, uint64(codeOK)}) {
		t.Errorf("the last Update: %+v", last)
	}
	if h.net.Settle(); asked != 2 || crates.Get(bo, 5).Coins != 11 {
		t.Errorf("asked %d times, and the crate has %+v", asked, crates.Get(bo, 5))
	}
}

func TestBadRequestsGetACodeAndAMessage(t *testing.T) {
	h, _ := meet(t)
	live, dead := h.must(h.call(opSpawn, 0, wolfValue(1, 0))).handle(), h.must(h.call(opSpawn, 0, wolfValue(1, 0))).handle()
	h.must(h.call(opDespawn, dead))
	if forgotten := h.play(3).all(tagForget); len(forgotten) != 1 || forgotten[0].numbers[0] != uint64(dead) {
		t.Errorf("forgotten: %+v", forgotten)
	}
	for _, c := range []struct {
		got  reply
		code code
		text string
	}{
		{h.raw(nil), codeMisuse, "ends too soon"},
		{h.call(opCount), codeMisuse, "no op"},
		{h.raw(pack(opUpdate, 99)), codeMisuse, "handle 99"},
		{h.call(opResume, ""), codeMisuse, "nothing to resume"},
		{h.call(opSpawn, 4, wolfValue(1, 0)), codeMisuse, "no kind number 4"},
		{h.call(opGive, live, ""), codeSchema, "its kind has none"},
		{h.call(opSetDriver, live, 1), codeSchema, "no input"},
		{h.call(opFixedStep, 0.0), codeRange, "fixed step"},
		{h.call(opFixedStep, 1001.0), codeRange, "fixed step"},
		{h.call(opAt, 0, uint64(1), math.NaN()), codeRange, "not a time"},
		{h.call(opDrawnAt, uint64(0)), codeGone, "despawned"},
		{h.call(opSpawn, 0, wolfValue(1, 0)[1:]), codeRange, "wolf.hp"},
		{h.call(opSpawn, 0, append(wolfValue(1, 0), 0)), codeMisuse, "1 bytes too many"},
		{h.call(opSet, dead, false, wolfValue(1, 0)), codeGone, "despawned"},
		{h.call(opSet, live, false, wolfValue(1, math.NaN())), codeRange, "wolf.pos.X is NaN"},
		{h.call(opSet, live, false, wolfValue(1, 0, 1.0, 2.0, 3.0, 4.0)), codeRange, "wolf.marks has length 4"},
		{h.call(opSend, 0, toAll, uint64(0), 0, pack(101.0)), codeRange, "bite.coins = 101 is outside 0..100"},
		{h.call(opEndEncounter), codeRefused, "no encounter"},
		{h.call(opIssue, 0, ""), codeMisuse, "no match"},
		{h.raw(pack(opDefine, 0, "", 0, 0, 0, 0, 0, 0, 0)), codeSchema, "name"},
	} {
		if c.got.code != c.code || !strings.Contains(c.got.message, c.text) {
			t.Errorf("code %d, %q; want %d, %q", c.got.code, c.got.message, c.code, c.text)
		}
	}
}

func TestARoomCanBeClosedWhileItsUpdateIsPaused(t *testing.T) {
	h := newHost(t, virtual.New(t, virtual.Options{}))
	if !h.call(opUpdate).has(tagPaused) || h.call(opUpdate).code != codeMisuse || h.call(opLeave).code != codeMisuse {
		t.Fatal("the first Update should pause for OnEnter, and refuse another and a Leave meanwhile")
	}
	if h.must(h.call(opClose)); h.call(opResume, "").code != codeMisuse {
		t.Error("a closed room's handle still works")
	}
}

func TestASteadyUpdateNeedsNoWorker(t *testing.T) {
	h, bo := meet(t)
	r, handled := h.session.rooms[h.room], 0
	r.staging.run = func() error { return errMisuse }
	h.handle = func(got reply) []byte {
		handled += len(got.all(tagEvent))
		if r.busy || h.call(opUpdate).code != codeMisuse {
			t.Error("a pause for handlers should leave the worker idle, and refuse another Update")
		}
		return nil
	}
	if err := bites.Send(bo, warren.ToOthers(), crate{}); err != nil {
		t.Fatal(err)
	}
	if h.play(30); handled != 1 {
		t.Errorf("%d events were handled, want 1", handled)
	}
}

func TestAPanicOnTheWorkerReachesTheHostsCall(t *testing.T) {
	h := newHost(t, virtual.New(t, virtual.Options{}))
	h.session.rooms[h.room].staging.run = func() error { panic("a bug") }
	defer func() {
		if p := recover(); p != "a bug" {
			t.Errorf("the first Update panicked with %v", p)
		}
	}()
	h.call(opUpdate)
}
