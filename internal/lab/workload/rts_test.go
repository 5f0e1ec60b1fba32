package workload

import (
	"errors"
	"testing"
)

func TestArmiesFightToTheSameHash(t *testing.T) {
	result, err := Battle{Players: 3, Units: 2000}.Run(t.Context(), serve(t), brief)
	if err != nil && !errors.Is(err, errCheck) {
		t.Fatal(err)
	}
	if b := result.Battle; result.Check.Diverged != "" || result.WireDown == 0 || b.Orders == 0 || b.Hits == 0 || b.Hashes == 0 || b.MedianDelay == 0 {
		t.Fatalf("got %+v and %+v, want orders, hits and hashes that agree", result, b)
	}
}

func TestArmiesThatDifferFailTheCheck(t *testing.T) {
	w := &war{Battle: Battle{Players: 2}, hashes: map[uint64]*agreement{}}
	for seed := range uint64(2) {
		(&general{war: w, armies: newArmies(2, 10, seed)}).stepped(hashEvery)
	}
	if w.fault != "the hashes of turn 10 differed" {
		t.Fatalf("the fault is %q", w.fault)
	}
}
