package simulation

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/warren/warren"
)

// A line is one in the story of a seed, which -seed shows.
type line struct {
	about warren.EntityID // zero for a fault, or a member's doings
	text  string
}

func (r *run) log(format string, args ...any) { r.tell(0, format, args...) }

// note adds to an entity's story, which is shown if it is at fault.
func (p *player) note(id warren.EntityID, format string, args ...any) {
	if *oneSeed != 0 {
		p.tell(id, "    entity %d: member %d (player %d) %s", id, p.id, p.index, fmt.Sprintf(format, args...))
	}
}

func (r *run) tell(about warren.EntityID, format string, args ...any) {
	if *oneSeed != 0 {
		r.story = append(r.story, line{about, fmt.Sprintf("%8.3fs  %s", r.now().Seconds(), fmt.Sprintf(format, args...))})
	}
}

// showStory logs the faults and the moves, and among them the story of the entity at fault.
func (r *run) showStory() {
	for _, l := range r.story {
		if l.about == 0 || l.about == r.suspect || slices.Contains(strings.Split(*alsoTell, ","), fmt.Sprint(l.about)) {
			_, _ = fmt.Fprintln(r.t.Output(), l.text)
		}
	}
}

// record adds what a player has seen to the digest, by which two playings of a seed are compared.
func (p *player) record(values ...int) {
	buf := binary.AppendVarint(binary.AppendVarint(p.scratch[:0], int64(p.now())), int64(p.index))
	for _, v := range values {
		buf = binary.AppendVarint(buf, int64(v))
	}
	_, _ = p.digest.Write(buf)
}

// broken ends the seed for a breach of one of the promises in docs/guides/concepts.md.
func (r *run) broken(promise int, format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("promise %d, at %.3fs: %s", promise, r.now().Seconds(), fmt.Sprintf(format, args...))
}

// failed is broken for a check whose cases are counted. It returns only if -past says so.
func (r *run) failed(c check, format string, args ...any) {
	r.t.Helper()
	what := about[c].name + ": " + fmt.Sprintf(format, args...)
	if *playPast == "" || !regexp.MustCompile(*playPast).MatchString(what) {
		r.broken(about[c].promise, "%s", what)
	}
	r.log("played past: %s", what)
	r.suspect = 0
}

// blame is failed for a check of one entity.
func (h *history) blame(c check, format string, args ...any) {
	h.run.t.Helper()
	h.run.suspect = h.id
	h.run.failed(c, "entity %d: %s", h.id, fmt.Sprintf(format, args...))
}
