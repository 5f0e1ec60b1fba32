package recording

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
)

// A Writer writes a recording that is whole after every Flush, and so needs no closing.
//
// A file that was cut between two frames would look like a shorter one, so where
// the destination lets it, each Flush also puts the length so far in the header.
type Writer struct {
	to      io.Writer
	amend   func(header []byte) error // nil if what has been written cannot be changed
	pending []byte
	length  int64  // of what has been flushed
	sum     uint32 // of all frames so far, so that none can be lost or moved unseen
}

// A file is a destination that can be amended.
type file interface {
	io.Seeker
	io.WriterAt
}

// NewWriter begins a recording at the present position of to.
func NewWriter(to io.Writer) *Writer {
	w := &Writer{to: to, pending: header(0)}
	switch to := to.(type) {
	case *bytes.Buffer:
		start := int64(to.Len())
		w.amend = func(header []byte) error {
			if int64(to.Len()) == start+w.length { // or else it is being read as a stream
				copy(to.Bytes()[start:], header)
			}
			return nil
		}
	case file:
		// A pipe fails the first of these calls, and a file opened for appending the second.
		if start, err := to.Seek(0, io.SeekCurrent); err == nil {
			if _, err := to.WriteAt(nil, start); err == nil {
				w.amend = func(header []byte) error {
					_, err := to.WriteAt(header, start)
					return err
				}
			}
		}
	}
	return w
}

// Add queues a frame for the next Flush.
func (w *Writer) Add(f Frame) {
	start := len(w.pending)
	w.pending = append(w.pending, byte(f.Kind))
	w.pending = binary.AppendUvarint(w.pending, f.Number)
	w.pending = binary.AppendUvarint(w.pending, uint64(len(f.Data)))
	w.pending = append(w.pending, f.Data...)
	w.sum = crc32.Update(w.sum, castagnoli, w.pending[start:])
	w.pending = binary.BigEndian.AppendUint32(w.pending, w.sum)
}

// Flush writes what is queued, in one call. After an error the Writer is of no further use.
func (w *Writer) Flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	switch n, err := w.to.Write(w.pending); {
	case err != nil:
		return err
	case n < len(w.pending):
		return io.ErrShortWrite
	}
	w.length, w.pending = w.length+int64(len(w.pending)), nil
	if w.amend == nil {
		return nil
	}
	return w.amend(header(uint64(w.length)))
}
