package fixed

import (
	"testing"
)

func BenchmarkOperations(b *testing.B) {
	r := NewRand(5)
	var places [4096]Vec2 // too many for their branches to be learned
	for i := range places {
		places[i] = Vec2{r.Between(-1000*One, 1000*One), r.Between(-1000*One, 1000*One)}
	}
	for _, op := range []struct {
		name string
		run  func(v Vec2) Num
	}{
		{"Mul", func(v Vec2) Num { return v.X.Mul(v.Y) }},
		{"Div", func(v Vec2) Num { return v.X.Div(v.Y) }},
		{"Sqrt", func(v Vec2) Num { return v.X.Abs().Sqrt() }},
		{"Sin", func(v Vec2) Num { return Sin(v.X) }},
		{"Atan2", Vec2.Angle},
		{"Len", Vec2.Len},
		{"Within", func(v Vec2) Num { return bit(v.Within(places[0], 10*One)) }},
		{"Normalize", func(v Vec2) Num { return v.Normalize().X }},
		{"Toward", func(v Vec2) Num { return v.Toward(places[0], One).X }},
		{"Between", func(v Vec2) Num { return r.Between(v.X, v.Y) }},
	} {
		b.Run(op.name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				op.run(places[i%len(places)])
			}
		})
	}
}
