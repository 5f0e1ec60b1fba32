package format1

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxOpen is as many blocks as a stream of 2 GiB has. Opening one for each record would take most of a migration's time.
const maxOpen = 512

// A stream is the block files of one of a directory's streams.
type stream struct {
	name, dir string
	blocks    []uint32 // their numbers, in order
}

func findStream(jetstream string, index int) (stream, error) {
	s := stream{name: fmt.Sprint("ROOMS_", index)}
	s.dir = filepath.Join(jetstream, "$G", "streams", s.name, "msgs")
	files, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // the witness will tell what is missing
		return s, err
	}
	for _, f := range files {
		// Other files are indexes, or compactions that had yet to replace their blocks.
		name, isBlock := strings.CutSuffix(f.Name(), ".blk")
		if number, err := strconv.ParseUint(name, 10, 32); isBlock && err == nil {
			s.blocks = append(s.blocks, uint32(number))
		}
	}
	slices.Sort(s.blocks)
	return s, nil
}

func (s stream) open(block uint32) (*os.File, error) {
	return os.Open(filepath.Join(s.dir, fmt.Sprint(block, ".blk")))
}

// scan visits what each block holds, in order. A record's memory is reused afterwards.
func (s stream) scan(visit func(block uint32, f find)) error {
	var data []byte
	for _, block := range s.blocks {
		f, err := s.open(block)
		if err != nil {
			return err
		}
		info, err := f.Stat()
		if err == nil {
			data = slices.Grow(data[:0], int(info.Size()))[:info.Size()]
			_, err = io.ReadFull(f, data)
		}
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
		for f := range newBlock(s.name, block, data).finds() {
			visit(block, f)
		}
	}
	return nil
}

// A span is where a record lies.
type span struct{ block, start, size uint32 }

// A spanReader reads records here and there in a stream.
type spanReader struct {
	stream stream
	files  map[uint32]*os.File
	data   []byte
}

// read returns memory that the next call reuses.
func (r *spanReader) read(at span) (data []byte, err error) {
	f := r.files[at.block]
	if f == nil {
		r.closeDownTo(maxOpen - 1)
		if f, err = r.stream.open(at.block); err != nil {
			return nil, err
		}
		r.files[at.block] = f
	}
	r.data = slices.Grow(r.data[:0], int(at.size))[:at.size]
	_, err = f.ReadAt(r.data, int64(at.start))
	return r.data, err
}

func (r *spanReader) closeDownTo(count int) {
	for block, f := range r.files {
		if len(r.files) <= count {
			return
		}
		_ = f.Close() // it was only read
		delete(r.files, block)
	}
}
