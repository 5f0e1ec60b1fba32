package simulation

import (
	"fmt"
	"strings"
	"testing"
)

// A check is one thing that the simulation demands.
type check int

const (
	oneOwner check = iota
	noLostWrite
	runsOnce
	finalValue
	wholeHandover
	takeover
	holding
	rightOwner
	commandOrder
	dropped
	neverBack
	lastState
	inheritance
	following
	reports
	masterOnly
	convergence
	letterArrives
	spawnComesFirst
	changeComesFirst
	namedComesFirst
	onTime
	drawnState
	drawnMotion
	drawnTogether
	drawnOnDeck
	drawnForward
	hindsight
	presence
	arrival
	directPath
	atRest
	noUsurper
	mastered
	sentThere
	handledOnce
	endsOnce
	isAnswered
	goldLasts
	staysHidden
	confined
	noFlicker
	inSight
	forgery
	leak
	stepRunsOnce
	noFaster
	pressNotTwice
	pressCounts
	agrees
	neverDoubles
	staysPrivate
	checks

	firstOfTrust = noUsurper
)

// about has each check's promise in docs/guides/concepts.md, and the least percentage of its cases that a run must judge.
var about = [checks]struct {
	promise int
	name    string
	least   float64
}{
	oneOwner:         {3, "one owner", 90},
	noLostWrite:      {3, "no lost write", 90},
	runsOnce:         {3, "a command runs once", 90},
	finalValue:       {3, "the final value", 90},
	wholeHandover:    {3, "a handover is whole", 50},
	takeover:         {3, "a takeover in 3 s", 10},
	holding:          {3, "a hold keeps it", 70},
	rightOwner:       {3, "the right owner", 80},
	commandOrder:     {3, "commands keep order", 70},
	dropped:          {3, "a command to the dead is dropped", 10},
	neverBack:        {2, "state never goes back", 90},
	lastState:        {2, "a despawn has the last state", 70},
	inheritance:      {6, "a kept seat has its entities", 20},
	following:        {1, "a follower is with its leader", 70},
	reports:          {3, "only a leap is reported", 100},
	masterOnly:       {5, "only a master commits", 100},
	convergence:      {1, "convergence", 80},
	letterArrives:    {4, "a reliable event arrives", 80},
	spawnComesFirst:  {4, "an event finds its entity", 70},
	changeComesFirst: {2, "what was done first is seen first", 80},
	namedComesFirst:  {2, "a change finds what it names", 70},
	onTime:           {9, "a Timed event waits", 70},
	drawnState:       {9, "drawn state was held", 90},
	drawnMotion:      {9, "drawn motion was held", 40},
	drawnTogether:    {9, "state goes with a Teleport", 40},
	drawnOnDeck:      {9, "a rider is drawn on its leader", 10},
	drawnForward:     {9, "DrawnAt never goes back", 90},
	hindsight:        {9, "At gives what was held", 60},
	presence:         {8, "nobody is lost without cause", 100},
	arrival:          {1, "a move ends", 100},
	directPath:       {7, "a direct path lasts", 50},
	atRest:           {1, "rest costs nothing", 30},
	noUsurper:        {10, "no player is master", 100},
	mastered:         {10, "a master in 3 s", 100},
	sentThere:        {10, "a player goes where it is sent", 100},
	handledOnce:      {10, "a request is handled once", 100},
	endsOnce:         {10, "a request ends once", 100},
	isAnswered:       {10, "a request is answered", 70},
	goldLasts:        {10, "gold is conserved", 100},
	staysHidden:      {10, "what is hidden stays so", 100},
	confined:         {10, "a view has its limit", 100},
	noFlicker:        {10, "nothing flickers", 50},
	inSight:          {10, "each sees what it should", 80},
	forgery:          {10, "a cheat changes nothing", 100},
	leak:             {10, "a cheat is sent no secret", 100},
	stepRunsOnce:     {11, "a step runs once", 70},
	noFaster:         {11, "steps keep their rate", 100},
	pressNotTwice:    {11, "no press counts twice", 100},
	pressCounts:      {11, "every press counts", 30},
	agrees:           {11, "driver and owner agree", 100},
	neverDoubles:     {11, "a predicted spawn appears once", 30},
	staysPrivate:     {11, "private fields stay so", 100},
}

// An excuse is why a case is not judged. Beside each is the promise or the section of docs/guides that allows it,
// and docs/internals/simulation.md says how far it reaches.
type excuse int

const (
	none             excuse = iota
	ownerLost               // Control and Commands; promise 2
	ownerNotBack            // When the server restarts
	tookBack                // Control
	entityGone              // Commands, and Events
	placedAgain             // Placed entities
	senderGone              // promise 4; Control
	receiverGone            // the same
	heldUp                  // Commands
	hubRestarted            // When the server restarts
	serverRecovering        // promise 7
	noHeir                  // Control and Commands
	badPath                 // Control; promise 1
	changedZone             // Zones
	reignOver               // none: it is the ledger's 30 s for a replaced master
	newsWaits               // promise 7
	someoneAway             // promise 4
	follows                 // Following
	handedOn                // promises 2 and 9
	outOfView               // promise 9
	catchingUp              // promise 9
	eased                   // promise 9
	excuses
)

var reasons = [excuses]string{
	ownerLost:        "its owner was lost",
	ownerNotBack:     "its owner did not return after a restart",
	tookBack:         "a yield had no answer in 2 s",
	entityGone:       "the entity is gone",
	placedAgain:      "its zone was forgotten, and it may be placed again",
	senderGone:       "its sender has left",
	receiverGone:     "its receiver has left",
	heldUp:           "it was held up for over 3 s",
	hubRestarted:     "it was passing through a hub that restarted",
	serverRecovering: "the server was down, or waiting for members to return",
	noHeir:           "no other active member was there",
	badPath:          "a fault was on the path that it takes",
	changedZone:      "one of the two changed zone",
	reignOver:        "its sender's time as master is past counting",
	newsWaits:        "a join or a move is waiting for the server",
	someoneAway:      "something is still owed to a member who is Away",
	follows:          "it follows another entity",
	handedOn:         "it has changed hands since",
	outOfView:        "it is out of view",
	catchingUp:       "its receiver was catching up",
	eased:            "it is being eased between two moments",
}

// when returns the excuse if a condition holds.
func (e excuse) when(applies bool) excuse {
	if applies {
		return e
	}
	return none
}

// A tally counts each check's cases by their excuse.
type tally [checks][excuses]int

// judges counts a case, and reports whether it has no excuse. The excuse is
// worked out first, so it counts even where the case would have passed.
func (t *tally) judges(c check, e excuse) bool {
	t[c][e]++
	return e == none
}

func (t *tally) add(other *tally) {
	for c := range checks {
		for e := range excuses {
			t[c][e] += other[c][e]
		}
	}
}

func (t *tally) cases(c check) (n int) {
	for _, count := range t[c] {
		n += count
	}
	return n
}

func (t *tally) percent(c check, e excuse) float64 {
	return 100 * float64(t[c][e]) / float64(max(t.cases(c), 1))
}

func (t *tally) String() string {
	var table strings.Builder
	for c := range checks {
		if c >= firstOfTrust && t.cases(c) == 0 {
			continue
		}
		fmt.Fprintf(&table, "\n%-32s %10d cases %6.1f%% judged", about[c].name, t.cases(c), t.percent(c, none))
		for e := none + 1; e < excuses; e++ {
			if t[c][e] > 0 {
				fmt.Fprintf(&table, "\n%43d       %6.1f%% %s", t[c][e], t.percent(c, e), reasons[e])
			}
		}
	}
	return table.String()
}

// demandReach fails a run in which one of some checks was seldom reached. Slack is in percentage points.
func (t *tally) demandReach(test *testing.T, first, end check, slack float64) {
	for c := first; c < end; c++ {
		if got := t.percent(c, none); got < about[c].least-slack {
			test.Errorf("%q was judged in %.1f%% of %d cases, want %v%%", about[c].name, got, t.cases(c), about[c].least-slack)
		}
	}
}
