//go:build !js

package ws

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/outbox"
)

// flushTime is how long a closed stream may take to deliver what is queued and say goodbye.
const flushTime = time.Second

var errText = errors.New("the other end sent a text message, and Warren's frames are binary")

// readBuffers are borrowed only while a message is being read and handled.
var readBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A Stream is one end of a WebSocket. It is safe for concurrent use.
type Stream struct {
	mu      sync.Mutex
	conn    *websocket.Conn // nil while dialling
	cut     func()          // ends the dial or the connection at once, without blocking
	box     outbox.Box
	taken   int // the bytes of the frames that are being written
	writing bool
	closed  bool
	overdue *time.Timer // cuts a flush that takes too long
	writer  sync.WaitGroup
}

// Send implements path.Stream.
func (s *Stream) Send(frame []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.box.Put(frame)
		s.wakeWriter()
	}
}

// Memory is for path.MemoryOf.
func (s *Stream) Memory() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.box.Memory() + s.taken
}

// Close implements path.Stream. A dial that has not finished is given up.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	if s.conn == nil {
		s.cut()
		return
	}
	s.overdue = time.AfterFunc(flushTime, s.cut)
	s.wakeWriter()
}

func (s *Stream) wakeWriter() {
	if s.conn != nil && !s.writing {
		s.writing = true
		s.writer.Add(1)
		go s.write()
	}
}

// write empties the box, and says goodbye if the stream has been closed.
func (s *Stream) write() {
	defer s.writer.Done()
	for {
		s.mu.Lock()
		empty, closed := s.box.Empty(), s.closed
		s.taken = s.box.Memory()
		frames := s.box.Take()
		s.writing = !empty || closed
		s.mu.Unlock()

		if empty {
			if closed {
				_ = s.conn.Close(websocket.StatusNormalClosure, "") // the reader reports how it went
			}
			return
		}
		for frame := range frames.Drain() {
			// The reader meets the same failure, after any End that came before it.
			if s.conn.Write(context.Background(), websocket.MessageBinary, frame) != nil {
				break
			}
		}
	}
}

// read hands frames to h until the connection ends, and returns why, once the writer has ended too.
// A firstLimit of 0 makes the first frame like any other.
func (s *Stream) read(h path.StreamHandler, firstLimit, limit int) error {
	var err error
	if firstLimit > 0 {
		err = s.readFirst(h, firstLimit)
	}
	s.conn.SetReadLimit(int64(limit))
	for err == nil {
		var message io.Reader
		if message, err = s.next(); err == nil {
			err = s.deliver(message, h)
		}
	}

	s.mu.Lock()
	if s.closed {
		err = net.ErrClosed
		s.overdue.Stop()
	}
	s.closed = true
	s.mu.Unlock()
	s.cut()
	s.writer.Wait()
	_ = s.conn.CloseNow() // only frees its buffers
	return err
}

// readFirst delivers at most one byte more than limit. It skips the rest, so that an answer can still be delivered.
func (s *Stream) readFirst(h path.StreamHandler, limit int) error {
	s.conn.SetReadLimit(-1)
	message, err := s.next()
	if err != nil {
		return err
	}
	head := &io.LimitedReader{R: message, N: int64(limit) + 1}
	if err = s.deliver(head, h); err == nil && head.N == 0 {
		s.Close()
		_, err = io.Copy(io.Discard, message)
	}
	return err
}

func (s *Stream) next() (io.Reader, error) {
	kind, message, err := s.conn.Reader(context.Background())
	if err == nil && kind != websocket.MessageBinary {
		err = errText
	}
	return message, err
}

func (s *Stream) deliver(message io.Reader, h path.StreamHandler) error {
	buf := readBuffers.Get().(*bytes.Buffer)
	buf.Reset()
	buf.Grow(wire.MaxAnswer)
	if _, err := buf.ReadFrom(message); err != nil {
		return err
	}
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if !closed && buf.Len() > 0 {
		h.FromStream(buf.Bytes())
	}
	if buf.Len() <= wire.MaxAnswer { // a large Hello's memory is not worth keeping
		readBuffers.Put(buf)
	}
	return nil
}
