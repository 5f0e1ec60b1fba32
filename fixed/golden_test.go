package fixed

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"testing"
)

// golden must be the same on every machine and in every release. With Node and qemu-user, check the other targets by:
//
//	GOOS=js GOARCH=wasm go test -exec "$(go env GOROOT)/lib/wasm/go_js_wasm_exec" ./fixed
//	GOARCH=arm64 go test -exec qemu-aarch64 ./fixed
const golden = "240156db1ab7e98205bc3b6b4599522a5be81334e7836e4435753565f6248d1a"

// results appends what each operation that a simulation may use makes of a, b, c and d.
func results(to []Num, r *Rand, a, b, c, d Num) []Num {
	v, u := Vec2{a, b}, Vec2{c, d}
	to = append(to,
		a.Abs(), a.Mul(b), a.Div(b), a.Sqrt(), Num(a.Floor()), Num(a.Ceil()), Num(a.Round()),
		Int(int(int32(a))), Ratio(int(int32(a)), int(int32(b))), FromFloat(a.Float()/3),
		Sin(a), Cos(a), Atan2(a, b), WrapAngle(a),
		v.Dot(u), v.Cross(u), v.Len(), v.Dist(u), v.Angle(), bit(v.Within(u, a)),
		r.Between(a, b), Num(r.IntN(int(int32(c)))), bit(r.Chance(d)),
	)
	for _, w := range [...]Vec2{
		v.Add(u), v.Sub(u), v.Scale(c), v.Div(c), v.Normalize(), v.WithLen(c), v.Toward(u, a), v.Rotate(c), Polar(a, b),
	} {
		to = append(to, w.X, w.Y)
	}
	return to
}

func bit(b bool) Num {
	if b {
		return 1
	}
	return 0
}

func TestEveryMachineGetsTheSameBits(t *testing.T) {
	r, digest := NewRand(2026), sha256.New()
	var data []byte
	record := func(a, b, c, d Num) {
		data = data[:0]
		for _, n := range results(make([]Num, 0, 64), &r, a, b, c, d) {
			data = binary.BigEndian.AppendUint64(data, uint64(n))
		}
		digest.Write(append(data, a.String()...))
	}
	for _, a := range edges {
		for _, b := range edges {
			for _, c := range edges {
				record(a, b, c, b)
			}
		}
	}
	for range 50000 {
		record(anySize(&r), anySize(&r), anySize(&r), anySize(&r))
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)); got != golden {
		t.Fatalf("the digest is %s, want %s: members would disagree, and recorded matches would not replay", got, golden)
	}
}

func TestNothingAllocates(t *testing.T) {
	r, to := NewRand(4), make([]Num, 0, 64)
	if n := testing.AllocsPerRun(100, func() { results(to, &r, anySize(&r), anySize(&r), anySize(&r), anySize(&r)) }); n != 0 {
		t.Fatalf("%v allocations, want none", n)
	}
}
