// Package simulation is a test: random play under random faults, with Warren's
// promises checked throughout and again once the network has healed.
//
// The ledger says who was lost and when (ledger_test.go), and each entity has a history
// of its writes (writes_test.go). A check asks those whether a case has an excuse, and
// counts the answer (tally_test.go). docs/internals/simulation.md lists the checks and the excuses.
//
// A seed decides everything, so a failure can be replayed:
//
//	go test ./internal/lab/simulation -seeds 5000    # more seeds
//	go test ./internal/lab/simulation -seed 1234 -v  # one seed, with its faults and the history of the entity at fault
package simulation
