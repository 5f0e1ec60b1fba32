package budget

import (
	"testing"

	"pgregory.net/rapid"
)

const limit = 1 << 30

func TestAShareHalvesAsTheLimitFills(t *testing.T) {
	for used, want := range map[int64]int64{
		0: limit / 2, limit / 2: limit / 2, limit * 6 / 10: limit / 4, limit * 8 / 10: limit / 32, limit - 1: limit / 256, limit: 0,
	} {
		if got := Share(limit, used); got != want {
			t.Errorf("with %d used the share is %d, want %d", used, got, want)
		}
	}
}

// fill grows an account a little at a time, for as long as it may.
func fill(a *Account) {
	for a.Reserve(a.Held() + limit/4096) {
	}
}

func TestTwentyGreedyHoldersLeaveRoomForAModestOne(t *testing.T) {
	b := New(limit)
	for range 20 {
		fill(b.Open())
	}
	if !b.Open().Reserve(limit / 256) {
		t.Errorf("%d of %d are used, and a 256th is refused", b.Used(), limit)
	}
}

func TestReservationsNeverPassTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := New(limit)
		var accounts [8]*Account
		for i := range accounts {
			accounts[i] = b.Open()
		}
		t.Repeat(map[string]func(*rapid.T){"reserve": func(t *rapid.T) {
			a := rapid.SampledFrom(accounts[:]).Draw(t, "account")
			a.Reserve(rapid.Int64Range(0, 64).Draw(t, "64ths") * limit / 64)
			var sum int64
			for _, a := range accounts {
				if sum += a.Held(); a.Overdrawn(0) {
					t.Fatal("an account that only reserves is overdrawn")
				}
			}
			if b.Used() != sum || sum > limit {
				t.Fatalf("the accounts hold %d, and the budget says %d of %d", sum, b.Used(), limit)
			}
		}})
	})
}

func TestOneLoadMayPassTheLimitWhileLittleElseIsHeld(t *testing.T) {
	b := New(limit)
	other, first, second := b.Open(), b.Open(), b.Open()
	other.Set(limit / 4)
	if first.Borrow(2*limit) || !first.Borrow(limit) || second.Borrow(limit/8) {
		t.Errorf("the first has borrowed %d and the second %d, want %d and none", first.Held(), second.Held(), limit)
	}
}

func TestOnlyGrowthPastWhatWasGrantedOverdraws(t *testing.T) {
	b := New(limit)
	first, late, small := b.Open(), b.Open(), b.Open()
	fill(first)
	fill(late)
	for range 200 {
		fill(b.Open())
	}
	granted := late.Held()
	late.Set(granted + granted/2)
	small.Set(limit / 256)
	if first.Overdrawn(0) || late.Overdrawn(0) || small.Overdrawn(0) {
		t.Errorf("overdrawn: the first %v, the late one %v, the small one %v", first.Overdrawn(0), late.Overdrawn(0), small.Overdrawn(0))
	}
	if late.Set(2 * granted); !late.Overdrawn(0) {
		t.Error("twice what was granted is not overdrawn")
	}
}
