package workload

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/warren/warren/internal/lab/workload/table"
)

// A Result is what a run cost. Traffic is per second and per player, in wire
// bytes: everything down to the IPv4 header, acks and keepalives included.
type Result struct {
	Workload string         `json:"workload"`
	Players  int            `json:"players"` // the members that traffic is averaged over
	Seconds  float64        `json:"seconds"`
	Paths    map[string]int `json:"paths"` // members, by their path to the server at the end
	FPS      float64        `json:"fps"`   // that the bots achieved

	WireDown      float64 `json:"wire_down"`
	WireUp        float64 `json:"wire_up"`
	PacketsDown   float64 `json:"packets_down"`
	PacketsUp     float64 `json:"packets_up"`
	ServerOut     float64 `json:"server_out"`     // to all members together
	ServerPackets float64 `json:"server_packets"` // likewise

	CPU    float64 `json:"cpu,omitzero"`    // the server's CPU seconds per second
	Memory uint64  `json:"memory,omitzero"` // the server's peak resident bytes

	Mesh    *Links      `json:"mesh,omitzero"`
	Master  *MemberCost `json:"master,omitzero"` // a trusted one, of the only zone
	Masters *MasterCost `json:"masters,omitzero"`
	Spread  *Spread     `json:"spread,omitzero"`
	Maps    *Travel     `json:"maps,omitzero"`
	Join    *JoinCost   `json:"join,omitzero"`
	Battle  *Fighting   `json:"rts,omitzero"`
	Arena   *Duelling   `json:"arena,omitzero"`
	Trace   *TraceCost  `json:"trace,omitzero"`
	Bodies  *BodiesCost `json:"bodies,omitzero"`
	Grid    GridCost    `json:"grid,omitzero"`
	Storm   *StormCost  `json:"storm,omitzero"`
	Smooth  *Smoothness `json:"smooth,omitzero"`
	Check   Check       `json:"check"`
}

// Links is how the members of a mesh reached each other, and what each paid.
type Links struct {
	Direct  int `json:"direct"`  // pairs, all the while that they were measured
	Relayed int `json:"relayed"` // the other pairs
	// ConnectSeconds is the wait for direct paths after the last member had joined.
	ConnectSeconds float64      `json:"connect_seconds"`
	Members        []MemberCost `json:"members"`
}

// A MemberCost is one member's wire bytes a second on all its connections, and the server's part of them.
type MemberCost struct {
	WireDown   float64 `json:"wire_down"`
	WireUp     float64 `json:"wire_up"`
	ServerDown float64 `json:"server_down"`
	ServerUp   float64 `json:"server_up"`
	Direct     int     `json:"direct"` // of its links to other members
	Relayed    int     `json:"relayed"`
}

// count turns the members' ends of links into pairs. One with a single relayed end counts as relayed.
func (l *Links) count() {
	var direct, relayed int
	for _, m := range l.Members {
		direct, relayed = direct+m.Direct, relayed+m.Relayed
	}
	l.Direct, l.Relayed = direct/2, (relayed+1)/2
}

// Spread is how monsters that change hands were shared among the players.
type Spread struct {
	// Least and Most are the lowest and highest of the players' averages.
	Least float64 `json:"least"`
	Most  float64 `json:"most"`
	// Fewest and Peak are the extremes that any player had in any frame.
	Fewest    int     `json:"fewest"`
	Peak      int     `json:"peak"`
	Handovers float64 `json:"handovers"` // a second, in all
}

// Travel is what is particular to the maps workload.
type Travel struct {
	Changes int `json:"zone_changes"`
	// WithSet is the same parties' run when they walk their paths with Set rather than Follow.
	WithSet *Result `json:"with_set,omitzero"`
}

// TraceCost is what one viewer paid for a whole recording.
type TraceCost struct {
	Rows        int     `json:"rows"`
	WireBytes   uint64  `json:"wire_bytes"`
	BytesPerRow float64 `json:"bytes_per_row"` // that is, per entity per tick
}

// Smoothness is how a walker looked to its watcher. Shares are from 0 to 1.
type Smoothness struct {
	Frames  int     `json:"frames"`
	Share   float64 `json:"share"`  // both steady and prompt
	Steady  float64 `json:"steady"` // drawn within 10% of the true speed
	Prompt  float64 `json:"prompt"` // drawn at most 250 ms behind the truth
	MeanLag float64 `json:"mean_lag_ms"`
}

// WriteTable prints the result for people.
func (r *Result) WriteTable(to io.Writer) error {
	var t table.Table
	row := t.Row
	if r.Join != nil {
		row("workload", "%s, %.1f s", r.Workload, r.Seconds)
		r.Join.rows(row)
	} else {
		r.playRows(row)
	}
	if r.Check.Err() != nil || r.Maps != nil && r.Maps.WithSet != nil && r.Maps.WithSet.Check.Err() != nil {
		row("check", "FAILED")
	} else {
		row("check", "passed")
	}
	return t.Write(to)
}

// byPath words counts by path.
func byPath(counts map[string]int) string {
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(counts)) {
		paths = append(paths, fmt.Sprintf("%d on %s", counts[path], path))
	}
	return strings.Join(paths, ", ")
}

// A rowFunc adds a row to a table.
type rowFunc func(name, format string, values ...any)

// playRows describes a workload whose bots play frame by frame.
func (r *Result) playRows(row rowFunc) {
	row("workload", "%s, %.1f s at %.0f frames/s", r.Workload, r.Seconds, r.FPS)
	row("members", "%s", byPath(r.Paths))
	if m := r.Mesh; m != nil {
		row("pairs", "%d direct, %d relayed, after a wait of %.2f s", m.Direct, m.Relayed, m.ConnectSeconds)
		for i, c := range m.Members {
			row(fmt.Sprint("  member ", i+1), "%.0f down, %.0f up wire B/s (%.0f and %.0f with the server)", c.WireDown, c.WireUp, c.ServerDown, c.ServerUp)
		}
	}
	if s := r.Spread; s != nil {
		row("monsters per player", "%.1f to %.1f on average, %d to %d at any time", s.Least, s.Most, s.Fewest, s.Peak)
		row("handovers", "%.1f a second", s.Handovers)
	}
	if m := r.Maps; m != nil {
		row("zone changes", "%d", m.Changes)
	}
	if b := r.Battle; b != nil {
		row("battle", "%d units, %.0f orders/s, %d hits", b.Units, b.Orders, b.Hits)
		row("from Issue to its turn", "%.0f ms at the median, %.0f ms at the 99th percentile", b.MedianDelay, b.P99Delay)
		row("hashes compared", "%d turns", b.Hashes)
	}
	if r.Arena != nil {
		r.Arena.rows(row)
	}
	if t := r.Trace; t != nil {
		row("per entity per tick", "%.2f wire bytes (%d for %d rows)", t.BytesPerRow, t.WireBytes, t.Rows)
	}
	if b := r.Bodies; b != nil {
		row("per transform", "%.2f wire bytes", b.BytesPerTransform)
	}
	for _, form := range slices.Sorted(maps.Keys(r.Grid)) {
		row(form, "%.0f down, %.0f up wire B/s", r.Grid[form].WireDown, r.Grid[form].WireUp)
	}
	if s := r.Storm; s != nil {
		row("joins", "%d in %.1f s, and %d that failed", s.Joiners, r.Seconds, s.Failed)
		row("server CPU, in all", "%.2f s", s.CPUSeconds)
	}
	if s := r.Smooth; s != nil {
		row("smooth frames", "%.2f%% of %d", 100*s.Share, s.Frames)
		row("  speed within 10%", "%.2f%%", 100*s.Steady)
		row("  at most 250 ms behind", "%.2f%%, %.0f ms on average", 100*s.Prompt, s.MeanLag)
	}
	row("down, per player", "%.0f wire B/s in %.1f packets/s", r.WireDown, r.PacketsDown)
	row("up, per player", "%.0f wire B/s in %.1f packets/s", r.WireUp, r.PacketsUp)
	row("server out", "%.0f wire B/s in %.1f packets/s", r.ServerOut, r.ServerPackets)
	if r.Maps != nil && r.Maps.WithSet != nil {
		set := r.Maps.WithSet
		row("with Set, per player", "%.0f down, %.0f up wire B/s", set.WireDown, set.WireUp)
		row("following saves", "%.1f%% down, %.1f%% up", 100*(1-r.WireDown/set.WireDown), 100*(1-r.WireUp/set.WireUp))
	}
	if m := r.Master; m != nil {
		row("trusted master", "%.0f down, %.0f up wire B/s", m.WireDown, m.WireUp)
	}
	if m := r.Masters; m != nil {
		row("masters' CPU", "%.3f s/s for %d zones, or %.0f µs/s each", m.CPU, m.Zones, 1e6*m.CPU/float64(m.Zones))
		row("memory per master", "%.1f KiB of live heap, %.1f KiB resident", m.Heap/(1<<10), m.Resident/(1<<10))
	}
	if a := r.Arena; a != nil && r.Memory != 0 {
		row("server and master, CPU", "%.3f s/s, %.3f of it the master's", r.CPU, a.MasterCPU)
		row("server and master, memory", "%.1f MiB, %.1f of it the master's", float64(r.Memory)/(1<<20), float64(a.MasterMemory)/(1<<20))
	} else if r.Memory != 0 {
		row("server CPU", "%.3f s/s", r.CPU)
		row("server memory", "%.1f MiB", float64(r.Memory)/(1<<20))
	}
	if r.Masters == nil {
		row("fresh in view", "%v", r.Check.View)
	}
	if r.Check.State.Samples > 0 {
		row("fresh state", "%v", r.Check.State)
	}
	if r.Check.Missiles.Samples > 0 {
		row("fresh missiles", "%v", r.Check.Missiles)
	}
	if r.Check.Heirs.Samples > 0 {
		row("exact handovers", "%v", r.Check.Heirs)
	}
}
