package fixed_test

import (
	"fmt"

	"github.com/warren/warren/fixed"
)

func Example() {
	const speed = 2 * fixed.One // a turn
	ship := fixed.Vec2{X: fixed.Int(1), Y: fixed.Int(1)}
	planet := fixed.Vec2{X: fixed.Int(4), Y: fixed.Int(5)}

	for ship != planet {
		ship = ship.Toward(planet, speed)
		fmt.Printf("%.2f to go, in range: %v\n", ship.Dist(planet).Float(), ship.Within(planet, 3*fixed.One/2))
	}
	// Output:
	// 3.00 to go, in range: false
	// 1.00 to go, in range: true
	// 0.00 to go, in range: true
}

func ExampleWrapAngle() {
	const turnRate = fixed.Pi / 8
	heading, goal := 3*fixed.Pi/4, -3*fixed.Pi/4

	for heading != goal {
		turn := min(max(fixed.WrapAngle(goal-heading), -turnRate), turnRate)
		heading = fixed.WrapAngle(heading + turn)
		fmt.Printf("%v°\n", (heading * 180).Div(fixed.Pi))
	}
	// Output:
	// 157.5°
	// 180°
	// -157.5°
	// -135°
}

func ExampleRand() {
	dice := fixed.NewRand(0)
	saved := dice
	fmt.Println(1+dice.IntN(6), 1+dice.IntN(6), 1+dice.IntN(6))
	fmt.Println(1+saved.IntN(6), 1+saved.IntN(6), 1+saved.IntN(6))
	// Output:
	// 6 3 1
	// 6 3 1
}
