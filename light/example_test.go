package light_test

import (
	"fmt"
	"log"
	"time"

	"github.com/warren/warren/light"
)

func Example() {
	var scene light.Scene
	if _, err := scene.AddLight(light.Light{Radius: 100, Color: light.Color{R: 1.9, G: 1.15, B: 0.5}}); err != nil {
		log.Fatal(err)
	}
	tree := light.Caster{Pos: light.Vec{X: 30}, Width: 16, Height: 40, Sprite: "tree"}
	if _, err := scene.AddCaster(tree); err != nil {
		log.Fatal(err)
	}

	scene.Update(3 * time.Second)
	for glow := range scene.Glows(light.Rect{Max: light.Vec{X: 320, Y: 180}}) {
		for _, shadow := range glow.Shadows {
			fmt.Printf("%v %.0f %.2f\n", shadow.Sprite, shadow.Corners, shadow.Opacity)
		}
	}
	// Output: tree [{30 -8} {30 8} {102 13} {102 -13}] 0.92
}
