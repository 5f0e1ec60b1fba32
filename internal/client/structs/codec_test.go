package structs

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func kindOf[T any](t testing.TB) (*schema.Kind, *KindCodec[T]) {
	t.Helper()
	fields, err := Describe("orc", reflect.TypeFor[T](), shapes)
	s, err2 := schema.Compile(schema.Game{Name: "g", Kinds: []schema.KindDef{{Name: "orc", Fields: fields}}})
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	return s.Kinds[0], BindKind[T](s.Kinds[0], shapes)
}

// courier returns a function that sends a T as an event, through its encoding.
func courier[T any](t testing.TB, unreliable bool) func(T) (T, error) {
	t.Helper()
	fields, err := Describe("bag", reflect.TypeFor[T](), shapes)
	s, err2 := schema.Compile(schema.Game{Name: "g", Events: []schema.EventDef{{Name: "bag", Unreliable: unreliable, Fields: fields}}})
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	e, c := s.Events[0], BindEvent[T](s.Events[0], shapes)
	var sent, received schema.Part
	return func(v T) (got T, err error) {
		if err := c.Lower(&v, &sent); err != nil {
			return got, err
		}
		var w bits.Writer
		var r bits.Reader
		e.Layout.Write(&w, sent)
		r.Reset(w.Data())
		if e.Layout.Read(&r, &received); r.Err() != nil {
			return got, r.Err()
		}
		err = c.Raise(received, &got)
		return got, err
	}
}

func errorOf[T any](_ T, err error) error { return err }

// A deck is a token that writes any cards, but refuses more than 4 and panics at a joker.
type deck struct{ cards []byte }

const joker = 0xff

func (d *deck) WriteBits(w *bitpack.Writer) {
	w.Int(int64(len(d.cards)), 0, 7)
	for _, card := range d.cards {
		w.Uint(uint64(card), 8)
	}
}

func (d *deck) ReadBits(r *bitpack.Reader) {
	for range r.Int(0, 4) {
		if d.cards = append(d.cards, byte(r.Uint(8))); d.cards[len(d.cards)-1] == joker {
			panic("a joker")
		}
	}
}

type mood uint8

type exact struct {
	B     bool
	I     int
	I8    int8
	I16   int16
	I32   int32
	I64   int64
	U     uint
	U8    uint8
	U16   uint16
	U32   uint32
	U64   uint64
	F32   float32
	F64   float64
	Wait  time.Duration
	Text  string `warren:"name=words"`
	Data  []byte
	Moods []mood
	Grid  [2][3]int16
	Tiles [300]uint8
	Names [2]string
	Gaps  []struct{}
	Items []struct {
		Count int32
		Runes []string
	}
}

func TestUntaggedFieldsArriveExactly(t *testing.T) {
	send := courier[exact](t, false)
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Make[exact]().Draw(t, "v")
		got, err := send(want)
		if nilEmpty(reflect.ValueOf(&want).Elem()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v with error %v, want %+v", got, err, want)
		}
	})
}

// nilEmpty makes empty slices nil, as they arrive.
func nilEmpty(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			nilEmpty(field)
		}
	case reflect.Slice:
		if v.Len() == 0 {
			v.SetZero()
		}
		for i := range v.Len() {
			nilEmpty(v.Index(i))
		}
	}
}

type body struct {
	Pos  Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Turn Quat `warren:"motion"`
}

type orc struct {
	body
	Facing float32    `warren:"motion,angle,bits=8"`
	Pose   mood       `warren:"motion,max=15"`
	Arms   [2]float64 `warren:"motion,min=-1,max=1"`
	HP     int        `warren:"min=0,max=1023"`
	Luck   float32    `warren:"min=0,max=0.1"`
	Home   Rect
	Goal   Vec3 `warren:"handover,step=0.01"`
	frame  int  `warren:"-"`
}

func TestTheOwnerIsClampedAndOthersSeeRoundedValues(t *testing.T) {
	k, c := kindOf[orc](t)
	v, flat := orc{
		body:   body{Vec2{-3, 300}, Quat{W: 2}},
		Facing: 2*math.Pi + 0.001, Pose: 99, Arms: [2]float64{0.3, math.Inf(1)}, HP: -40, Luck: 0.1,
		Home: Rect{Max: Vec2{Y: 0.1}}, Goal: Vec3{Z: -0.0712}, frame: 5,
	}, k.New()
	owner := v
	owner.Pos, owner.Pose, owner.Arms[1], owner.HP = Vec2{0, 256}, 15, 1, 0
	var clamped []string
	if err := c.Lower(&v, &flat, func(field string) { clamped = append(clamped, field) }); err != nil || v != owner {
		t.Fatalf("the owner has %+v with error %v, want %+v", v, err, owner)
	}
	if want := []string{"orc.Arms[]", "orc.body.Pos", "orc.Pose", "orc.HP"}; !slices.Equal(clamped, want) {
		t.Errorf("clamped %v, want %v", clamped, want)
	}

	var got orc
	want := owner
	want.Turn.W, want.Facing, want.Home.Max.Y, want.Goal.Z, want.frame = 1, 0, float64(float32(0.1)), -0.07, 0
	if err := c.Raise(&flat, &got); err != nil || got != want {
		t.Errorf("others have %+v with error %v, want %+v", got, err, want)
	}
	want.Turn, want.Facing = owner.Turn, owner.Facing
	if c.SetPose(flat.Pose, &got); got != want || len(flat.Pose) != k.PoseSize {
		t.Errorf("the unrounded pose gave %+v, want %+v", got, want)
	}
	codes := slices.Clone(flat.Motion.Codes)
	if k.Round(flat.Pose, codes); !slices.Equal(codes, flat.Motion.Codes) {
		t.Errorf("the pose rounds to %v, want %v", codes, flat.Motion.Codes)
	}
}

func TestARefusedValueCountsNoClamps(t *testing.T) {
	k, c := kindOf[orc](t)
	for want, v := range map[string]orc{
		"orc.Goal.Y is NaN":               {HP: -1, Goal: Vec3{Y: math.NaN()}},
		"orc.Facing = +Inf is not finite": {HP: -1, Facing: float32(math.Inf(1))},
		"orc.body.Turn":                   {HP: -1, body: body{Turn: Quat{X: math.NaN()}}},
	} {
		flat := k.New()
		wantError(t, c.Lower(&v, &flat, func(field string) { t.Errorf("%s counted as clamped", field) }), wire.ErrRange, want)
	}
}

func TestEventsRefuseWhatIsOutOfRange(t *testing.T) {
	type item struct {
		Runes []string `warren:"max=1"`
		Wear  float32  `warren:"min=0,max=1"`
	}
	type bag struct {
		Gold  int    `warren:"min=0,max=1023"`
		Name  string `warren:"max=4"`
		Items []item `warren:"max=2"`
		Deck  deck
	}
	send := courier[bag](t, false)
	full := bag{1023, "wolf", []item{{}, {[]string{"fire"}, 1}}, deck{[]byte{1, 2}}}
	if got, err := send(full); err != nil || !reflect.DeepEqual(got, full) {
		t.Errorf("got %+v with error %v, want %+v", got, err, full)
	}
	for want, v := range map[string]bag{
		"warren: bag.Gold = 2000 is outside 0..1023": {Gold: 2000},
		"bag.Name has length 5, over its max of 4":   {Name: "wolfs"},
		"bag.Items has length 3":                     {Items: make([]item, 3)},
		"bag.Items[0].Runes has length 2":            {Items: []item{{Runes: make([]string, 2)}}},
		"bag.Items[1].Wear = 1.1 is outside 0..1":    {Items: []item{{}, {Wear: 1.1}}},
		"bag.Deck: bitpack: 8 is outside 0..7":       {Deck: deck{make([]byte, 8)}},
	} {
		wantError(t, errorOf(send(v)), wire.ErrRange, want)
	}
}

func TestLimitsOnSize(t *testing.T) {
	type bytes struct{ Data []byte }
	type lines struct{ Lines []string }
	k, c := kindOf[bytes](t)
	flat := k.New()
	for _, c := range []struct {
		limit int
		try   func(n int) error
	}{
		{schema.MaxEvent, func(n int) error { return errorOf(courier[bytes](t, false)(bytes{make([]byte, n)})) }},
		{schema.MaxUnreliable, func(n int) error { return errorOf(courier[bytes](t, true)(bytes{make([]byte, n)})) }},
		{schema.MaxEntity, func(n int) error { return c.Lower(&bytes{make([]byte, n)}, &flat, nil) }},
		{schema.MaxUnreliable, func(n int) error { return errorOf(courier[lines](t, true)(lines{make([]string, n)})) }},
		{schema.MaxUnreliable, func(n int) error {
			return errorOf(courier[lines](t, true)(lines{[]string{"wolf", strings.Repeat("x", n-4)}}))
		}},
		{schema.MaxUnreliable / 8, func(n int) error {
			return errorOf(courier[struct{ IDs []uint64 }](t, true)(struct{ IDs []uint64 }{slices.Repeat([]uint64{1 << 63}, n)}))
		}},
	} {
		if err := c.try(c.limit); err != nil {
			t.Errorf("at the limit of %d: %v", c.limit, err)
		}
		wantError(t, c.try(c.limit+1), wire.ErrTooLarge, "the limit of")
	}
}

func TestATypeMayItselfBeAToken(t *testing.T) {
	if got, err := courier[deck](t, false)(deck{[]byte{7}}); err != nil || !slices.Equal(got.cards, []byte{7}) {
		t.Errorf("got %v with error %v", got, err)
	}
	k, c := kindOf[deck](t)
	flat, got := k.New(), deck{[]byte{7}}
	if err := c.Raise(&flat, &got); err != nil || got.cards != nil {
		t.Errorf("a token that was never written is %v with error %v, want zero", got, err)
	}
}

func TestAnUnreadableTokenSpoilsOnlyItself(t *testing.T) {
	type hand struct {
		Decks []deck
		Name  string
	}
	for want, cards := range map[string][]byte{"outside 0..4": make([]byte, 5), "panicked: a joker": {1, joker}} {
		got, err := courier[hand](t, false)(hand{[]deck{{cards}, {[]byte{3}}}, "ada"})
		if err == nil || !strings.Contains(err.Error(), want) || !reflect.DeepEqual(got, hand{[]deck{{}, {[]byte{3}}}, "ada"}) {
			t.Errorf("got %+v with error %v, want %q", got, err, want)
		}
	}
}

// A maze is a token that holds every kind of reference, and a cycle.
type maze struct {
	deck
	next  *maze
	doors map[string][]int
	loot  any
	made  time.Time
}

func TestCloneSharesOnlyTheGamesHandles(t *testing.T) {
	type level struct {
		Maze   maze
		Rows   [1][][]int
		Trail  []int `warren:"-"`
		Sprite *int  `warren:"-"`
	}
	made, sprite := time.Now(), new(int)
	build := func() level {
		loop := &maze{deck: deck{[]byte{2}}}
		loop.next = loop
		return level{maze{deck{[]byte{1}}, loop, map[string][]int{"n": {3}}, []int{4}, made}, [1][][]int{{{5}}}, []int{6}, sprite}
	}
	_, c := kindOf[level](t)
	v := build()
	got := c.Clone(&v)
	v.Maze.cards[0], v.Maze.next.cards[0], v.Maze.doors["n"][0], v.Maze.loot.([]int)[0], v.Rows[0][0][0], v.Trail[0] = 0, 0, 0, 0, 0, 0
	if !reflect.DeepEqual(got, build()) || got.Maze.next.next != got.Maze.next || got.Sprite != sprite || got.Maze.made.Location() != made.Location() {
		t.Errorf("the clone is %+v, want %+v", got, build())
	}
}

func TestPlainValuesAndUnchangedStringsAllocateNothing(t *testing.T) {
	type chief struct {
		Orc  orc
		Name string
	}
	k, c := kindOf[chief](t)
	v, flat, clamps := new(chief), k.New(), 0
	allocs := testing.AllocsPerRun(100, func() {
		v.Name, v.Orc.HP = "Grub", -1
		*v = c.Clone(v)
		if c.Lower(v, &flat, func(string) { clamps++ }) != nil || c.Raise(&flat, v) != nil {
			t.Fatal("the chief was refused")
		}
		c.SetPose(flat.Pose, v)
	})
	if allocs != 0 || clamps != 101 {
		t.Errorf("a frame made %v allocations and all made %d clamps, want 0 and 101", allocs, clamps)
	}
}
