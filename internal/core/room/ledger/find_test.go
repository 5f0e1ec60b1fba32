package ledger

import (
	"slices"
	"testing"

	"github.com/warren/warren/internal/core/proto/wire"
)

func TestFindAgreesWithAPlainSearchWhateverTheGaps(t *testing.T) {
	const most = 8
	for present := range 1 << most {
		var ids []wire.MemberID
		var members []*Member
		for id := range wire.MemberID(most) {
			if present>>id&1 != 0 {
				ids, members = append(ids, id+1), append(members, &Member{ID: id + 1})
			}
		}
		for _, id := range []wire.MemberID{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1<<32 - 1} {
			want, there := slices.BinarySearch(ids, id)
			if got, ok := Find(members, id); got != want || ok != there {
				t.Fatalf("%d among %v: got %d, %v, want %d, %v", id, ids, got, ok, want, there)
			}
		}
	}
}
