//go:build !js

package rtc

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	udpHeaders = 28 // what IPv4 and UDP add to a datagram
	cableDelay = 40 * time.Millisecond
)

// A cable lies between two ends on loopback, and delays, loses and counts their datagrams.
type cable struct {
	lossPercent atomic.Int64
	sent        [2]atomic.Int64 // bytes from each end, with headers
	ports       [2]atomic.Int64 // each end's own
	fronts      [2]*net.UDPConn // where each end seems to be
	tapped      chan []byte     // the first sealed datagrams from end 0, lost or not
}

func connectByCable(t testing.TB, p pairing) (ada, bo *end, c *cable) {
	c = &cable{tapped: make(chan []byte, 16)}
	for i := range c.fronts {
		front, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = front.Close() })
		c.fronts[i] = front
	}
	go c.carry(0, 1)
	go c.carry(1, 0)
	ada, bo = connect(t, p, c.divert)
	return ada, bo, c
}

// divert puts an end's front in place of its candidate on 127.0.0.1, and blanks any other.
func (c *cable) divert(from int, msg []byte) []byte {
	var s signal
	if json.Unmarshal(msg, &s) != nil || s.Candidate == nil {
		return msg
	}
	fields := strings.Fields(s.Candidate.Candidate)
	s.Candidate.Candidate = ""
	if fields[4] == "127.0.0.1" {
		port, _ := strconv.Atoi(fields[5])
		c.ports[from].Store(int64(port))
		fields[5] = strconv.Itoa(c.fronts[from].LocalAddr().(*net.UDPAddr).Port)
		s.Candidate.Candidate = strings.Join(fields, " ")
	}
	msg, _ = json.Marshal(s)
	return msg
}

func (c *cable) carry(from, to int) {
	random, buf := rand.New(rand.NewPCG(1, uint64(from))), make([]byte, 2048)
	for {
		n, err := c.fronts[to].Read(buf)
		if err != nil {
			return
		}
		c.sent[from].Add(int64(n + udpHeaders))
		datagram := bytes.Clone(buf[:n])
		if random.Int64N(100) >= c.lossPercent.Load() {
			time.AfterFunc(cableDelay, func() { c.deliver(to, datagram) })
		}
		if from == 0 && datagram[0] >= 0xc0 && len(c.tapped) < cap(c.tapped) {
			c.tapped <- datagram
		}
	}
}

// deliver gives an end a datagram from the other's address.
func (c *cable) deliver(to int, datagram []byte) {
	_, _ = c.fronts[1-to].WriteToUDP(datagram, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(c.ports[to].Load())})
}

// stream sends a packet of the given size at each tick for a while. It returns
// how many came, and the age of the stalest and the delay until the first.
func stream(from, to *end, size int, every, total time.Duration) (sent, came int, stalest, first time.Duration) {
	start, packet := time.Now(), make([]byte, size)
	for ticks, over := time.Tick(every), time.After(total); ; {
		select {
		case <-ticks:
			binary.BigEndian.PutUint64(packet, uint64(time.Now().UnixNano()))
			from.conn.Send(packet)
			sent++
		case got := <-to.packets:
			stalest = max(stalest, time.Since(time.Unix(0, int64(binary.BigEndian.Uint64(got)))))
			if came++; came == 1 {
				first = time.Since(start)
			}
		case <-over:
			return sent, came, stalest, first
		}
	}
}

func TestLossIsNeitherMendedNorWaitedFor(t *testing.T) {
	t.Parallel()
	ada, bo, cable := connectByCable(t, mixed)
	cable.lossPercent.Store(30)
	sent, came, stalest, _ := stream(ada, bo, wire.MaxPacket, 2*time.Millisecond, 1500*time.Millisecond)
	t.Logf("%d of %d came, the stalest after %v", came, sent, stalest)
	if came < sent*55/100 || came > sent*85/100 || stalest > maxRTO {
		t.Error("want about 70%, and all promptly")
	}
}

func TestAFullWindowDropsAndClearsSoonAfterACut(t *testing.T) {
	t.Parallel()
	ada, bo, cable := connectByCable(t, mixed)
	cable.lossPercent.Store(100)
	for range 4 * window / wire.MaxPacket {
		ada.conn.Send(make([]byte, wire.MaxPacket))
	}
	if n := ada.conn.(*conn).outlet.Load().queued(); n > window {
		t.Errorf("%d bytes are buffered, and the window is %d", n, window)
	}
	// By now an uncapped timer would have backed off until 7 s.
	stream(ada, bo, wire.MaxPacket, 10*time.Millisecond, 3200*time.Millisecond)

	cable.lossPercent.Store(0)
	_, came, stalest, first := stream(ada, bo, wire.MaxPacket, 10*time.Millisecond, 3*maxRTO)
	t.Logf("%d came, the first after %v and the stalest after %v", came, first, stalest)
	if came == 0 || stalest > 3*maxRTO {
		t.Error("want fresh packets soon after the cut, and none from before it")
	}
}

// BenchmarkWireCost reports the bytes that one end sends, with IPv4 and UDP
// headers, beyond its packets. Run it with -benchtime 1x.
func BenchmarkWireCost(b *testing.B) {
	for _, p := range []pairing{native, mixed} {
		b.Run(string(p), func(b *testing.B) { reportWireCost(b, p) })
	}
}

func reportWireCost(b *testing.B, p pairing) {
	const size, period = 100, 3 * consentEvery
	ada, bo, cable := connectByCable(b, p)
	measure := func(every time.Duration) (packets, extra float64) {
		before, done := cable.sent[0].Load(), make(chan struct{})
		go func() {
			stream(bo, ada, size, every, period)
			close(done)
		}()
		sent, _, _, _ := stream(ada, bo, size, every, period)
		<-done
		return float64(sent), float64(cable.sent[0].Load()-before) - float64(sent*size)
	}
	measure(time.Hour) // the handshake's tail
	_, idle := measure(time.Hour)
	b.ReportMetric(idle/period.Seconds(), "B/idle-s")
	for _, rate := range []int{2, 10, 60} {
		packets, extra := measure(time.Second / time.Duration(rate))
		b.ReportMetric((extra-idle)/packets, "B/packet@"+strconv.Itoa(rate)+"Hz")
	}
}
