// Package natlab plays Warren's built programs behind real NATs.
//
// Each of its tests makes a small internet out of Linux network namespaces,
// veth pairs and nftables, joined to nothing outside it, and removes it again.
// They need root, iproute2 and nftables. Without those they skip, or fail when
// CI=true. With -v they print what they measured.
//
// This file holds what the tests and the program in ./player say to each other.
package natlab

import (
	"time"

	"github.com/warren/warren"
)

// A Command is a line on a player's standard input. The player carries it out
// in its next frame, and answers with a Status as a line of JSON.
type Command string

// The commands.
const (
	Report  Command = "report"  // do nothing more
	Watch   Command = "watch"   // start sampling replicas and timing events afresh
	Unwatch Command = "unwatch" // stop sampling
	Rest    Command = "rest"    // stop moving and sending events
	Journal Command = "journal" // write the workload's journal to its file
)

// A Status is how a player's game stands.
type Status struct {
	Me      warren.MemberID
	Online  bool
	Members []warren.Member
	Stats   warren.Stats
	Sent    int // reliable events, numbered from 1, to all others
	From    map[warren.MemberID]Heard
}

// Heard is what has come from one other member.
type Heard struct {
	Last    int           // the number of its latest event
	Slowest time.Duration // that an event has taken since Watch
}
