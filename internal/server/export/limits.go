package export

import (
	"fmt"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// CheckLimits holds the replacing of a room's objects to the limits of a commit: what is past one already may only shrink.
func CheckLimits(before, after *object.Table) error {
	for _, scope := range after.Scopes() {
		if scope.Reach != schema.Private {
			continue
		}
		has := after.UsageOf(scope)
		if err := has.CheckPrivate(has.Plus(before.UsageOf(scope), -1)); err != nil {
			return fmt.Errorf("%s.%d: %s", sections[schema.Private], scope.ID, wire.Text(err))
		}
	}
	has := shared(after)
	if err := has.Check(has.Plus(shared(before), -1), false); err != nil {
		return fmt.Errorf("%s and %s: %s", sections[schema.RoomWide], sections[schema.PerZone], wire.Text(err))
	}
	return nil
}

func shared(t *object.Table) (u object.Usage) {
	for _, scope := range t.Scopes() {
		if scope.Reach != schema.Private {
			u = u.Plus(t.UsageOf(scope), 1)
		}
	}
	return u
}
