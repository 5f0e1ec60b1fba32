package stories_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/warren/warren"
)

// The packs of four builds, which differ in fields, ranges, lengths and types.
type (
	packOne struct {
		Gold  int    `warren:"min=0,max=100"`
		Name  string `warren:"max=3"`
		Stats struct{ HP int8 }
		Items []struct{ ID, Count int }
	}
	packTwo struct {
		Gold  int
		Name  string
		Stats struct{ HP, Mana int }
		Slots [4]int
		Items []struct {
			ID    int
			Count int8
			Charm string
		}
	}
	packThree struct {
		Gold  string
		Stats int
		Slots [2]int8
		Items []struct{ ID, Charm int }
	}
	packFour struct {
		Name  int
		Stats struct {
			Mana int `warren:"min=-10,max=10"`
		}
	}
)

// A stock is the model of a stored object: its numbers and strings, by path. An item's
// path has its ID, and "Items" is their order.
type stock map[string]any

// visit calls f for each number and string of a value, but for its items' IDs.
func visit(v reflect.Value, path string, tag reflect.StructTag, f func(path string, v reflect.Value, tag reflect.StructTag)) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "ID" {
				visit(value, strings.TrimPrefix(path+"."+field.Name, "."), field.Tag, f)
			}
		}
	case reflect.Array:
		for i := range v.Len() {
			visit(v.Index(i), fmt.Sprint(path, ".", i), "", f)
		}
	case reflect.Slice:
		for _, item := range v.Seq2() {
			visit(item, fmt.Sprint(path, ".", item.Field(0).Int()), "", f)
		}
	default:
		f(path, v, tag)
	}
}

func bound(tag reflect.StructTag, name string, otherwise int64) int64 {
	for setting := range strings.SplitSeq(tag.Get("warren"), ",") {
		if text, ok := strings.CutPrefix(setting, name+"="); ok {
			otherwise, _ = strconv.ParseInt(text, 10, 64)
		}
	}
	return otherwise
}

// fit sets a field to the nearest that it can hold of a number or a string.
func fit(v reflect.Value, tag reflect.StructTag, to any) {
	if v.Kind() == reflect.String {
		text, _ := to.(string)
		v.SetString(text[:min(int64(len(text)), bound(tag, "max", math.MaxInt64))])
		return
	}
	n, _ := to.(int64)
	most := int64(math.MaxInt64) >> (64 - v.Type().Bits())
	v.SetInt(min(max(n, bound(tag, "min", -most-1)), bound(tag, "max", most)))
}

func setItems(pack reflect.Value, ids []int64) {
	if items := pack.FieldByName("Items"); items.IsValid() && len(ids) > 0 {
		items.Set(reflect.MakeSlice(items.Type(), len(ids), len(ids)))
		for i, id := range ids {
			items.Index(i).Field(0).SetInt(id)
		}
	}
}

// show sets a zero pack to what its build should see.
func (s stock) show(pack reflect.Value) {
	ids, _ := s["Items"].([]int64)
	setItems(pack, ids)
	visit(pack, "", "", func(path string, v reflect.Value, tag reflect.StructTag) { fit(v, tag, s[path]) })
}

// set stores a field in place of anything of another type, such as a struct that it was or was in.
func (s stock) set(path string, v reflect.Value) {
	maps.DeleteFunc(s, func(other string, _ any) bool {
		return strings.HasPrefix(other, path+".") || other != "Items" && strings.HasPrefix(path, other+".")
	})
	if v.Kind() == reflect.String {
		s[path] = v.String()
	} else {
		s[path] = v.Int()
	}
}

// A player makes random edits, and keeps the model in step.
type player struct {
	*saga
	*rand.Rand
	stocks map[warren.Reach]map[int]stock
	lastID int64
}

// edit changes a stock as a build with packs of a type might, and returns the new pack.
func (p *player) edit(s stock, typ reflect.Type, zero bool) reflect.Value {
	if _, has := typ.FieldByName("Items"); has {
		ids, _ := s["Items"].([]int64)
		switch p.lastID++; {
		case zero:
			ids = nil
		case p.IntN(3) > 0:
			ids = append(ids, p.lastID)
			p.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		case len(ids) > 0:
			i := p.IntN(len(ids))
			ids = slices.Delete(ids, i, i+1)
		}
		s["Items"] = ids
	}
	pack := reflect.New(typ).Elem()
	s.show(pack)
	visit(pack, "", "", func(path string, v reflect.Value, tag reflect.StructTag) {
		was := v.Interface()
		switch {
		case zero:
			v.SetZero()
		case p.IntN(3) > 0:
		case v.Kind() == reflect.String:
			fit(v, tag, fmt.Sprint(p.Int64()))
		default:
			fit(v, tag, p.Int64N(4000)-2000)
		}
		if v.Interface() != was {
			s.set(path, v)
		}
	})
	return pack
}

// playSession comes back with a build, checks what that sees, and edits some of it.
func playSession[T any](p *player) {
	const indexes = 3
	reach := []warren.Reach{warren.RoomWide, warren.Private}[p.IntN(2)]
	b, stocks, typ := newBuild[T](reach), p.stocks[reach], reflect.TypeFor[T]()
	p.play(b.game)
	for range 3 {
		var edits []warren.Edit
		clearing := p.IntN(20) == 0
		for i := range indexes {
			if stocks[i] == nil {
				stocks[i] = stock{}
			}
			var wanted T
			stocks[i].show(reflect.ValueOf(&wanted).Elem())
			wantDeeply(p.t, fmt.Sprint(typ, " ", i), b.packs.Get(p.player, i), wanted)
			if clearing || p.IntN(2) == 0 {
				edits = append(edits, b.packs.Put(i, p.edit(stocks[i], typ, clearing || p.IntN(10) == 0).Interface().(T)))
			}
		}
		if clearing {
			edits = []warren.Edit{b.packs.Clear()}
		}
		if p.IntN(4) == 0 {
			p.do(edits...)
		} else {
			p.apply(p.player, edits...)
		}
	}
}

func TestNoSequenceOfBuildsLosesAValue(t *testing.T) {
	sessions := []func(*player){playSession[packOne], playSession[packTwo], playSession[packThree], playSession[packFour]}
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := &player{saga: newSaga(t, warren.RoomWide), Rand: rand.New(rand.NewPCG(*storySeed, seed))}
			p.stocks = map[warren.Reach]map[int]stock{warren.RoomWide: {}, warren.Private: {}}
			for range 40 {
				sessions[p.IntN(len(sessions))](p)
			}
		})
	}
}
