package stories_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/virtual"
)

func TestARoomFillsToItsLastSeat(t *testing.T) {
	heavy(t)
	for name, c := range map[string]struct {
		settings warren.Settings
		seats    int
	}{
		"a mesh":           {warren.Settings{}, 8},
		"the largest mesh": {warren.Settings{Seats: 16}, 16},
		"a hub":            {warren.Settings{Mode: warren.Hub}, 256},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, c.settings.Mode, virtual.Options{})
			s.settings = c.settings
			var heard []*[]int
			var last *warren.Room
			for range c.seats {
				last = s.join("guest")
				heard = append(heard, hear(last))
			}
			_, err := s.TryJoin(forest, s.options("one too many"))
			wantError(t, err, warren.ErrRoomFull)

			must(t, howls.Send(last, warren.ToAll(), Howl{N: 1}))
			s.Settle()
			for seat, m := range last.Members() {
				want(t, "seat", m.Seat, seat)
				wantList(t, "howls", *heard[seat], 1)
			}
		})
	}
}

// deaf is the handler of a connection that only takes up a seat.
type deaf struct{}

func (deaf) FromStream([]byte)   {}
func (deaf) FromDatagram([]byte) {}
func (deaf) Broken(error)        {}

func TestTheLargestHubFillsToItsLastSeat(t *testing.T) {
	heavy(t)
	s := newScene(t, warren.Hub, virtual.Options{})
	s.game, s.settings.Seats = warren.NewGame("crowd"), 2000
	ada := s.join("ada")

	// Bare connections take most of the seats: whole members would take minutes.
	definitions, err := schema.Compile(schema.Game{Name: "crowd"})
	must(t, err)
	hello := wire.Hello{Game: definitions.Name, Room: "friday", Schema: definitions.Marshal()}
	for range 1998 {
		s.lab.NewMember().Dial(s.lab.Server().URL(), deaf{}).Send(hello.Marshal())
	}
	last := s.join("last")
	_, err = s.TryJoin(s.game, s.options("one too many"))
	wantError(t, err, warren.ErrRoomFull, "2000")

	s.Run(frame)
	want(t, "members", len(ada.Members()), 2000)
	want(t, "the last seat", last.Members()[1999].Seat, 1999)
}

func TestSettingsAtAndPastTheirLimits(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{})
	s.Join(forest, warren.JoinOptions{Room: "largest", Settings: warren.Settings{Mode: warren.Hub, Seats: 2000, Rate: 60}})
	for _, c := range []struct {
		warren.Settings
		mention string
	}{
		{warren.Settings{Seats: 17}, "1..16"},
		{warren.Settings{Mode: warren.Hub, Seats: 2001}, "1..2000"},
		{warren.Settings{Seats: -1}, "Seats"},
		{warren.Settings{Rate: 61}, "1..60"},
		{warren.Settings{FarEvery: -2}, "FarEvery"},
		{warren.Settings{Mode: 2}, "Mode"},
	} {
		_, err := s.TryJoin(forest, warren.JoinOptions{Room: "friday", Settings: c.Settings})
		wantError(t, err, warren.ErrRange, c.mention)
	}
	_, err := s.TryJoin(forest, warren.JoinOptions{Room: "friday", Zone: 1 << 31})
	wantError(t, err, warren.ErrRange, "2^31")
	_, err = s.TryJoin(forest, warren.JoinOptions{Room: "friday", Name: strings.Repeat("a", 257)})
	wantError(t, err, warren.ErrTooLarge, "256")
}

// A ballast is a token of exactly its own bytes.
type ballast []byte

func (b *ballast) WriteBits(w *bitpack.Writer) {
	for _, v := range *b {
		w.Uint(uint64(v), 8)
	}
}

func (b *ballast) ReadBits(r *bitpack.Reader) {
	for i := range *b {
		(*b)[i] = byte(r.Uint(8))
	}
}

func TestTheLargestJoinToken(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		largest, over, o := ballast(noise(4<<10)), ballast(noise(4<<10+1)), s.options("ada")
		o.Token = &over
		_, err := s.TryJoin(forest, o)
		wantError(t, err, warren.ErrTooLarge, "4 KiB")

		o.Token = &largest
		s.Join(forest, o)
		read := make(ballast, len(largest))
		must(t, s.join("bo").Members()[0].ReadToken(&read))
		want(t, "the token is whole", bytes.Equal(read, largest), true)
	})
}

func TestTheLargestEntity(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		_, err := chests.Spawn(ada, Chest{noise(64<<10 + 1)})
		wantError(t, err, warren.ErrTooLarge, "64 KiB")

		chest := spawn(t, chests, ada, Chest{noise(64 << 10)})
		wantError(t, chest.Set(Chest{noise(64<<10 + 1)}), warren.ErrTooLarge, "64 KiB")
		for _, next := range []int{3, 64<<10 - 1, 2000, 64 << 10} {
			s.Settle()
			want(t, "bo's chest is ada's", bytes.Equal(seen(t, chests, bo, chest).Value().Loot, chest.Value().Loot), true)
			must(t, chest.Set(Chest{noise(next)}))
		}
		s.Settle()
		want(t, "a latecomer's is too", bytes.Equal(seen(t, chests, s.join("cy"), chest).Value().Loot, noise(64<<10)), true)

		last := 0
		chests.OnDespawn(bo, func(e *warren.Entity[Chest]) { last = len(e.Value().Loot) })
		must(t, chest.Set(Chest{noise(50_000)}))
		must(t, chest.Despawn())
		s.Settle()
		want(t, "loot at the despawn", last, 50_000)
	})
}

func TestTheLargestUnreliableEvent(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var got []byte
		postcards.On(bo, func(m warren.Message[Parcel]) { got = m.Value.Data })
		must(t, postcards.Send(ada, warren.To(bo.Me()), Parcel{noise(1000)}))
		wantError(t, postcards.Send(ada, warren.ToOthers(), Parcel{noise(1001)}), warren.ErrTooLarge, "1000 bytes")
		s.Settle()
		want(t, "the postcard is whole", bytes.Equal(got, noise(1000)), true)
	})
}

func TestTheMostEntities(t *testing.T) {
	heavy(t)
	const most = 100_000
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var last *warren.Entity[Wolf]
		for i := range most {
			last = spawn(t, wolves, ada, Wolf{Pos: at(float64(i%1000), float64(i/1000))})
		}
		_, err := wolves.Spawn(ada, Wolf{})
		wantError(t, err, warren.ErrTooLarge, "100")
		s.Settle()
		want(t, "bo's wolves", count(wolves.All(bo)), most)

		// Every seat keeps a share of half as many again.
		share := most / 2 / s.lab.Member(bo).Client().Settings.Seats
		for range share {
			spawn(t, chests, bo, Chest{})
		}
		_, err = chests.Spawn(bo, Chest{})
		wantError(t, err, warren.ErrTooLarge, "100", "share")
		must(t, last.Despawn())
		s.Settle()
		want(t, "ada's chests", count(chests.All(ada)), share)
	})
}
