// Package simulation is a test: random play under random faults, with Warren's
// promises checked throughout and again once the network has healed.
//
// A seed decides everything, so a failure can be replayed:
//
//	go test ./internal/lab/simulation -seeds 5000    # more seeds
//	go test ./internal/lab/simulation -seed 1234 -v  # one seed, with its faults and the history of the entity at fault
package simulation
