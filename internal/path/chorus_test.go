package path

import (
	"net/netip"
	"testing"
	"testing/synctest"
	"time"
)

// A countedBatch says how many datagrams it had when it was sent.
type countedBatch struct {
	added int
	sent  chan<- int
}

func (b *countedBatch) Add(netip.AddrPort, []byte) { b.added++ }
func (b *countedBatch) Send()                      { b.sent <- b.added }

// onBubbleTime runs a test on a clock that moves only when all wait.
func onBubbleTime(t *testing.T, test func(t *testing.T)) {
	was := firstBeat
	defer func() { firstBeat = was }()
	synctest.Test(t, func(t *testing.T) {
		firstBeat = time.Now()
		test(t)
	})
}

func TestAlarmsOfOneBeatShareASend(t *testing.T) {
	onBubbleTime(t, func(t *testing.T) {
		clock, _ := ServerClock()
		sent := make(chan int, 8)
		alarm := func(at time.Duration) *Alarm {
			a := NewSharedAlarm(clock, func(out *Batch) {
				if *out == nil {
					*out = &countedBatch{sent: sent}
				}
				(*out).Add(netip.AddrPort{}, nil)
			})
			a.Set(0, at)
			return &a
		}
		for _, at := range []time.Duration{slowBeat + 1, 2, slowBeat - 1, 1, 1 << 62} {
			alarm(at)
		}
		alarm(3).Stop()
		time.Sleep(time.Second)
		if first, second := <-sent, <-sent; first != 3 || second != 1 || len(sent) > 0 {
			t.Fatalf("the beats sent %d, %d and %d more batches, want 3, 1 and no more", first, second, len(sent))
		}
	})
}

func TestASlowAlarmHoldsUpNoOtherTwice(t *testing.T) {
	onBubbleTime(t, func(t *testing.T) {
		clock, _ := ServerClock()
		rang := make(chan time.Duration, 2)
		slow := NewSharedAlarm(clock, func(*Batch) { time.Sleep(50 * time.Millisecond) })
		quick := NewSharedAlarm(clock, func(*Batch) { rang <- clock.Now() })
		slow.Set(0, 1)
		time.Sleep(time.Second)

		began := clock.Now()
		slow.Rang()
		slow.Set(0, 1)
		quick.Set(0, 2)
		if late := <-rang - began; late > slowBeat+leadFor {
			t.Errorf("the quick alarm rang after %v, want it on the next beat", late)
		}
		time.Sleep(time.Second)
	})
}

func TestWhoeverLeadsRingsOnlyTheQuickAlarmsItself(t *testing.T) {
	onBubbleTime(t, func(t *testing.T) {
		clock, lead := ServerClock()
		for _, takes := range []time.Duration{shareFor / 2, 10 * shareFor} {
			rang := make(chan time.Duration, 2)
			alarm := NewSharedAlarm(clock, func(*Batch) {
				rang <- clock.Now()
				time.Sleep(takes)
			})
			alarm.Set(0, 1)
			<-rang
			time.Sleep(time.Second)

			alarm.Rang()
			alarm.Set(0, 1)
			time.Sleep(UntilBeat())
			beat := clock.Now()
			lead()
			if held, quick := clock.Now()-beat, takes < shareFor; held > 0 != quick || <-rang != beat {
				t.Errorf("an alarm that takes %v held the leader for %v, or did not ring on the beat", takes, held)
			}
			time.Sleep(time.Second)
		}
	})
}
