package ownership

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

var rewrite = flag.Bool("rewrite", false, "write the transcripts afresh, to be read as a diff")

// TestTranscripts plays the lines of testdata/*.txt that start with ">", and compares what happens with the indented lines.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("there are no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			s := &stage{t: t, schema: caves(t)}
			for line := range strings.Lines(strings.ReplaceAll(string(want), "\r", "")) {
				if !strings.HasPrefix(line, "  ") {
					s.out.WriteString(line)
				}
				if command, ok := strings.CutPrefix(line, "> "); ok {
					s.do(strings.Fields(command))
					s.settle()
				}
			}
			switch got := s.out.String(); {
			case *rewrite:
				if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			case got != strings.ReplaceAll(string(want), "\r", ""):
				t.Errorf("it went otherwise; run with -rewrite to see how:\n%s", got)
			}
		})
	}
}

// do carries out "host ...", "wait ..." or "NAME ...".
func (s *stage) do(words []string) {
	number := func(i int) int {
		n, err := strconv.Atoi(words[i])
		if err != nil {
			s.t.Fatal(err)
		}
		return n
	}
	switch strings.Join(words, " ") {
	case "host compares views":
		s.host.Unsettled = true
		s.host.Review(s.now, true)
		return
	case "host stalls its store", "host resumes its store":
		s.stalled = words[1] == "stalls"
		return
	case "host restarts":
		s.restart()
		return
	case "wait 2s":
		s.wait(2 * time.Second)
		return
	}
	p := s.player(words[0])
	switch words[1] {
	case "joins":
		s.join(p)
	case "looks": // at X
		p.x, p.looks = float64(number(3)), true
		s.gather()
	case "spawns":
		id := wire.SpawnedID(s.ledger.Member(p.id).Block, 0)
		p.Spawned(s.now, id, wire.Term{Epoch: p.stay})
		p.write(id, 40)
	case "sets": // ENTITY to HP
		p.set(s.id(words[2]), number(4))
	case "despawns":
		p.despawn(s.id(words[2]))
	case "holds":
		p.Hold(s.id(words[2]))
		p.up(func() { s.host.Hold(Hold{By: p.id, ID: s.id(words[2]), Number: 1, Since: s.now}) })
	case "releases":
		p.Release(s.id(words[2]))
		p.up(func() { s.host.Release(p.id, s.id(words[2])) })
	case "forges": // ENTITY in handover N
		term := s.host.Title(s.id(words[2])).Term
		term.Handovers = uint32(number(5))
		p.send(s.identity(s.id(words[2]), p.id, term), 0, false)
	case "wonders": // about ENTITY
		s.say("%s has %s in doubt: %v", words[0], words[3], p.TakenBack(s.id(words[3])))
	case "unplugs": // from the host alone
		p.cut = true
	case "crashes":
		p.cut, p.crashed = true, true
	case "replugs":
		p.cut = false
	case "is": // away or back
		s.record(ledger.Record{Op: map[string]ledger.Op{"away": ledger.Away, "back": ledger.Back}[words[2]], Member: ledger.Member{ID: p.id}})
	case "moves": // out
		s.move(p)
	default:
		s.t.Fatalf("no such command: %v", words)
	}
}

func (s *stage) say(format string, args ...any) { fmt.Fprintf(&s.out, "  "+format+"\n", args...) }

var (
	names    = []string{"nobody", "ada", "bo", "cy"}
	verdicts = []string{"Current", "Early", "Stale", "Forged"}
	states   = []string{"", "Owned", "Asked", "Yielded", "Storing", "Granted", "Doubted", "Gone"}
	// The wolf is ada's spawn, and the toad is placed.
	entities = map[string]wire.EntityID{"wolf": wire.SpawnedID(0, 0), "toad": wire.PlacedID(cave, 0), "level": Level}
)

func (s *stage) id(name string) wire.EntityID { return entities[name] }

func (s *stage) player(name string) *player {
	id := slices.Index(names, name)
	for len(s.players) < id {
		s.players = append(s.players, &player{stage: s, id: wire.MemberID(len(s.players) + 1), hp: map[wire.EntityID]int{}})
	}
	return s.players[id-1]
}

func nameOf(id wire.EntityID) string {
	for name, other := range entities {
		if other == id {
			return name
		}
	}
	return fmt.Sprint(id)
}

func termOf(t wire.Term) string { return fmt.Sprintf("%d.%d", t.Epoch, t.Handovers) }

func describe(m Message) string {
	r := m.record()
	text := fmt.Sprintf("%s %s %s", strings.TrimPrefix(fmt.Sprintf("%T", m), "ownership."), nameOf(r.id), termOf(r.term))
	if r.member != 0 {
		text += " " + names[r.member]
	}
	if r.lostAt != 0 {
		text += " after a loss"
	}
	if r.estate != nil {
		text += fmt.Sprintf(" with %d HP", r.estate.Value.State.Codes[0])
		if r.estate.Ran == nil {
			text += " from the host's copy"
		}
	}
	return text
}
