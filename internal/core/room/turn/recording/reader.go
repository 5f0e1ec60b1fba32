package recording

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
)

// A Reader reads a recording's frames. Its memory grows only with the bytes that are really there.
type Reader struct {
	from   *bufio.Reader
	length uint64 // the least that the file had, by its header
	offset uint64 // of the next frame
	sum    uint32
}

// NewReader reads a recording's header.
func NewReader(from io.Reader) (*Reader, error) {
	r := &Reader{from: bufio.NewReader(from), offset: uint64(headerSize)}
	h := make([]byte, headerSize)
	n, err := io.ReadFull(r.from, h)
	switch start := string(h[:min(n, len(magic))]); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case !strings.HasPrefix(magic, start):
		return nil, fmt.Errorf("it is not a recording of a match, or was converted as text: it begins %q", start)
	case err != nil:
		return nil, failed(err, uint64(n))
	}
	if v := binary.BigEndian.Uint16(h[len(magic):]); v != version {
		return nil, fmt.Errorf("it has format %d, and this release reads format %d", v, version)
	}
	if r.length = binary.BigEndian.Uint64(h[lengthAt:]); !bytes.Equal(h, header(r.length)) {
		return nil, errors.New("its header is damaged")
	}
	return r, nil
}

// Next returns the next frame, in new memory, or io.EOF after the last.
func (r *Reader) Next() (Frame, error) {
	head, err := r.from.Peek(1 + 2*binary.MaxVarintLen64)
	switch {
	case len(head) == 0 && errors.Is(err, io.EOF) && r.offset >= r.length:
		return Frame{}, io.EOF
	case len(head) == 0:
		return Frame{}, failed(err, r.offset)
	}
	number, a := binary.Uvarint(head[1:])
	size, b := binary.Uvarint(head[1+max(a, 0):])
	switch {
	case (a == 0 || b == 0) && err != nil:
		return Frame{}, failed(err, r.offset+uint64(len(head)))
	case a <= 0 || b <= 0 || size > maxFrame:
		return Frame{}, r.damaged()
	}
	start := 1 + a + b
	end := start + int(size)
	frame, err := io.ReadAll(io.LimitReader(r.from, int64(end+crc32.Size)))
	if err != nil || len(frame) < end+crc32.Size {
		return Frame{}, failed(err, r.offset+uint64(len(frame)))
	}
	if r.sum = crc32.Update(r.sum, castagnoli, frame[:end]); r.sum != binary.BigEndian.Uint32(frame[end:]) {
		return Frame{}, r.damaged()
	}
	r.offset += uint64(len(frame))
	return Frame{Kind(frame[0]), number, frame[start:end]}, nil
}

func (r *Reader) damaged() error {
	return fmt.Errorf("it is damaged in the frame at byte %d", r.offset)
}

// failed is the error of a read that stopped short at the given byte.
func failed(err error, at uint64) error {
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("it is truncated at byte %d: %w", at, io.ErrUnexpectedEOF)
	}
	return fmt.Errorf("reading byte %d: %w", at, err)
}
