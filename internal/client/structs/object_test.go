package structs

import (
	"errors"
	"reflect"
	"testing"

	"github.com/warren/warren/internal/core/proto/schema"
)

type table struct {
	Pot   int
	Deck  deck
	Hands []deck
}

func TestAnObjectsZeroValueIsFlatZeroEvenWithAToken(t *testing.T) {
	fields, err := Describe("table", reflect.TypeFor[table](), shapes)
	s, err2 := schema.Compile(schema.Game{Name: "g", Objects: []schema.ObjectDef{{Name: "table", Fields: fields}}})
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	o := s.Objects[0]
	c := BindEvent[table](&o.Event, shapes)
	for i, want := range []table{{}, {Deck: deck{[]byte{7}}}, {Hands: []deck{{}, {[]byte{1, 2}}}}} {
		var flat schema.Part
		got := table{Pot: 1, Deck: deck{[]byte{9}}}
		if err := errors.Join(c.Lower(&want, &flat), c.Raise(flat, &got)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v with error %v, want %+v", got, err, want)
		}
		if zero := o.Layout.IsZero(flat); zero != (i == 0) {
			t.Errorf("%+v is flat zero: %v", want, zero)
		}
	}
}

func TestClonerSharesNothing(t *testing.T) {
	original := table{3, deck{[]byte{1}}, []deck{{[]byte{2}}}}
	copied := Cloner[table]()(&original)
	original.Deck.cards[0], original.Hands[0].cards[0] = 8, 9
	if want := (table{3, deck{[]byte{1}}, []deck{{[]byte{2}}}}); !reflect.DeepEqual(copied, want) {
		t.Errorf("the copy became %+v, want %+v", copied, want)
	}
	if got := Cloner[[2]int]()(&[2]int{4, 5}); got != [2]int{4, 5} {
		t.Errorf("a plain value was copied as %v", got)
	}
}
