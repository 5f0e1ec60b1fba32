package warren

import (
	"reflect"

	"github.com/warren/warren/internal/client/structs"
)

// A Vec2 is a point or a direction in two dimensions.
type Vec2 struct{ X, Y float64 }

// A Vec3 is a point or a direction in three dimensions.
type Vec3 struct{ X, Y, Z float64 }

// A Quat is a rotation.
type Quat struct{ X, Y, Z, W float64 }

// A Rect is the area between two corners.
type Rect struct{ Min, Max Vec2 }

// A MemberID names a member of a room. It is never 0.
type MemberID uint32

// A ZoneID names a zone. A game's own zones are below 2^31.
type ZoneID uint32

// An EntityID names an entity. It is never 0, is below 2^53, and is never reused in a room.
type EntityID uint64

var shapes = structs.Shapes{
	Vec2: reflect.TypeFor[Vec2](), Vec3: reflect.TypeFor[Vec3](),
	Quat: reflect.TypeFor[Quat](), Rect: reflect.TypeFor[Rect](),
}
