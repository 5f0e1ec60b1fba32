package admit

import (
	"strconv"
	"testing"

	"github.com/warren/warren/internal/core/proto/wire"
)

func TestOnlyOldSubjectsWithNothingKeptAreForgotten(t *testing.T) {
	var key Key
	var ss Subjects
	const all = 3 * manySubjects
	subject := func(id wire.MemberID) Subject { return key.Subject(strconv.Itoa(int(id))) }
	for id := wire.MemberID(1); id <= all; id++ {
		ss.Prune(func(id wire.MemberID) bool { return id == 2 })
		ss.Bind(subject(id), Claim{Member: id})
	}
	for id, want := range map[wire.MemberID]bool{1: false, 2: true, all - manySubjects/4: true, all: true} {
		if _, known := ss.Claim(subject(id)); known != want || (ss.Of(id) != Subject{}) != want {
			t.Errorf("member %d is known: %v, want %v", id, known, want)
		}
	}
	if len(ss.claims) > manySubjects {
		t.Errorf("%d subjects are kept", len(ss.claims))
	}
}
