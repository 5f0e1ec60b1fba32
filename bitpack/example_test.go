package bitpack_test

import (
	"fmt"

	"github.com/warren/warren/bitpack"
)

// A Chest takes 8 bits for its weight and 10 for each item.
type Chest struct {
	Locked bool
	Weight float64
	Items  []int64
}

func (c *Chest) WriteBits(w *bitpack.Writer) {
	w.Bool(c.Locked)
	w.Float(c.Weight, 0, 25, 0.1)
	w.Count(len(c.Items))
	for _, item := range c.Items {
		w.Int(item, 1, 1000)
	}
}

func (c *Chest) ReadBits(r *bitpack.Reader) {
	c.Locked = r.Bool()
	c.Weight = r.Float(0, 25, 0.1)
	c.Items = make([]int64, r.Count(20))
	for i := range c.Items {
		c.Items[i] = r.Int(1, 1000)
	}
}

func Example() {
	data, err := bitpack.Marshal(&Chest{Locked: true, Weight: 7.34, Items: []int64{12, 900}})
	fmt.Printf("%x %v\n", data, err)

	var chest Chest
	err = bitpack.Unmarshal(data, &chest)
	fmt.Println(chest, err)

	_, err = bitpack.Marshal(&Chest{Items: []int64{1001}})
	fmt.Println(err)
	// Output:
	// a4d017c180 <nil>
	// {true 7.3 [12 900]} <nil>
	// bitpack: 1001 is outside 1..1000
}
