package hosting

import (
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/path"
)

func remote(n int) path.Source {
	return path.Source{Addr: netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)}), Remote: true}
}

func TestByDefaultOneAddressCannotFillTheStoreInADay(t *testing.T) {
	v := newVault(t)
	pay, stored := v.rooms.payer(remote(1), ""), int64(0)
	for ; v.now <= 24*time.Hour; v.now += time.Minute {
		for pay(1<<20) == nil {
			stored += 1 << 20
		}
	}
	if stored < 24*DefaultLimits.HourlyStorage || stored > DefaultLimits.Storage*4/5 {
		t.Errorf("it has stored %d MiB", stored>>20)
	}
	if v.rooms.payer(path.Source{}, "ada") != nil {
		t.Error("the default holds for this machine's own programs")
	}
}

func TestACrowdOfAddressesIsForgottenBeforeAGreedyOne(t *testing.T) {
	v := newVault(t)
	greedy := v.rooms.payer(remote(0), "")
	err := greedy(DefaultLimits.HourlyStorage)
	for n := range 3 * maxDebtors {
		err = errors.Join(err, v.rooms.payer(remote(n+1), "")(1<<20))
	}
	if remembered := len(v.rooms.storage.paidAt); err != nil || remembered > maxDebtors {
		t.Errorf("%d addresses are remembered: %v", remembered, err)
	}
	if err := greedy(1 << 10); !errors.Is(err, host.ErrHourly) {
		t.Errorf("the greedy one got %v", err)
	}
}
