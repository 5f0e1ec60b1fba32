//go:build !js

package rtc

import (
	"bytes"
	"errors"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/pathtest"
)

// greet returns what the two ends of a new attempt derive.
func greet(t *testing.T) (first, second secrets) {
	t.Helper()
	ada, errAda := newGreeter(true)
	bo, errBo := newGreeter(false)
	if err := errors.Join(errAda, errBo); err != nil {
		t.Fatal(err)
	}
	first, errAda = ada.agree(bo.greeting())
	second, errBo = bo.agree(ada.greeting())
	if err := errors.Join(errAda, errBo); err != nil {
		t.Fatal(err)
	}
	return first, second
}

func TestEachAttemptAndDirectionHasItsOwnKey(t *testing.T) {
	keys := map[[16]byte]bool{}
	for range 3 {
		ada, bo := greet(t)
		if ada.keys != bo.keys || ada.own != bo.theirs || ada.theirs != bo.own || ada.own == bo.own {
			t.Fatalf("the ends disagree:\n%+v\n%+v", ada, bo)
		}
		keys[ada.keys.Up], keys[ada.keys.Down] = true, true
	}
	if len(keys) != 6 {
		t.Errorf("three attempts have %d keys between them, want 6", len(keys))
	}
}

func TestAGreetingMustBeAnsweredWithOne(t *testing.T) {
	ada := newEnd(t, path.DirectOptions{Offer: true, ServerURL: localServer})
	ada.conn.Signal([]byte(anOffer(t)))
	if err := pathtest.Next(t, ada.broken); !errors.Is(err, wire.ErrMalformed) || !strings.Contains(err.Error(), "a greeting is due") {
		t.Errorf("got %v", err)
	}
}

// cross sends a packet each way, and wants it to be the next to arrive.
func cross(t *testing.T, ada, bo *end, text string) {
	t.Helper()
	ada.conn.Send([]byte(text))
	bo.conn.Send([]byte(text))
	pathtest.Expect(t, bo.packets, []byte(text))
	pathtest.Expect(t, ada.packets, []byte(text))
}

func TestOnlyAFreshDatagramOfThisAttemptIsOpened(t *testing.T) {
	t.Parallel()
	former, _, cable := connectByCable(t, native)
	former.conn.Send([]byte("a secret"))
	stale := pathtest.Next(t, cable.tapped)
	if bytes.Contains(stale, []byte("secret")) {
		t.Errorf("the cable can read %q", stale)
	}

	ada, bo, cable := connectByCable(t, native)
	cable.lossPercent.Store(100)
	ada.conn.Send([]byte("genuine"))
	genuine := pathtest.Next(t, cable.tapped)
	forged := bytes.Clone(genuine)
	forged[3] ^= 1
	for _, datagram := range [][]byte{stale, forged, genuine[:5], append(bytes.Clone(genuine), make([]byte, 1400)...), genuine, genuine} {
		cable.deliver(1, datagram)
	}
	cable.deliver(0, genuine) // back to its sender
	pathtest.Expect(t, bo.packets, []byte("genuine"))
	cable.lossPercent.Store(0)
	cross(t, ada, bo, "next")
}

func TestASealedPathOutlastsACutAndCostsOnlyItsPackets(t *testing.T) {
	t.Parallel()
	const packets, size, overhead = 20, 100, udpHeaders + 2 + 12
	ada, bo, cable := connectByCable(t, native)
	cross(t, ada, bo, "before")
	time.Sleep(time.Second) // for the last of ICE's checks

	counted, carried := ada.conn.Traffic(), cable.sent[0].Load()
	cable.lossPercent.Store(100)
	for range packets {
		ada.conn.Send(make([]byte, size))
	}
	time.Sleep(consentEvery + 200*time.Millisecond) // by when a data channel would have asked for consent
	after := ada.conn.Traffic()
	counted.BytesOut += packets * (size + overhead)
	counted.PacketsOut += packets
	if carried = cable.sent[0].Load() - carried; after != counted || carried != packets*(size+overhead) {
		t.Errorf("the cable carried %d bytes, and the counts are %+v; want %d and %+v", carried, after, packets*(size+overhead), counted)
	}
	cable.lossPercent.Store(0)
	cross(t, ada, bo, "after")
}

func TestOnlyWhatOpensKeepsASealedPath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ada, bo := greet(t)
		far, near := net.Pipe()
		start, datagram := time.Now(), ada.seal().Seal(nil, []byte("once"), false)
		go func() {
			for err := error(nil); err == nil; _, err = far.Write(datagram) {
				time.Sleep(7 * time.Second)
			}
		}()
		came := 0
		err := readSealed(near, bo.seal(), func([]byte) { came++ })
		if lasted := time.Since(start); !errors.Is(err, os.ErrDeadlineExceeded) || came != 1 || lasted != 7*time.Second+outage {
			t.Errorf("%d came, and it ended after %v with %v", came, lasted, err)
		}
		_ = near.Close()
		time.Sleep(7 * time.Second)
	})
}
