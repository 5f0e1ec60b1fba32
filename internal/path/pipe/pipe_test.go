package pipe

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/pathtest"
)

func TestFramesCrossInOrderAndOutliveClose(t *testing.T) {
	defer goleak.VerifyNone(t)
	member, server := pathtest.NewInbox(), pathtest.NewInbox()
	conn := Dialer(func(s path.Stream) path.StreamHandler {
		s.Send([]byte("welcome"))
		return server
	})("offline:", member)
	pathtest.Expect(t, member.Frames, []byte("welcome"))

	frame := []byte{0}
	for i := range 100 {
		frame[0] = byte(i)
		conn.Send(frame)
	}
	conn.SendDatagram(frame)
	conn.Close()
	conn.Close()
	conn.Send(frame)

	for i := range 100 {
		pathtest.Expect(t, server.Frames, []byte{byte(i)})
	}
	if pathtest.Next(t, server.Ended) == nil || pathtest.Next(t, member.Ended) == nil {
		t.Error("Broken came with no error")
	}
	if n := len(server.Frames) + len(server.Datagrams); n != 0 {
		t.Errorf("%d more things arrived, want no datagram and nothing sent after Close", n)
	}
}
