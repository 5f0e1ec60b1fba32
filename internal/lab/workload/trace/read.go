package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxLine is far beyond any row, and stops early on a file that is not text.
	maxLine = 1 << 20
	// maxText bounds memory when a small gzip file unpacks into a huge one.
	// It holds about ten million rows.
	maxText = 256 << 20
)

// ReadFile reads the recording in a file, as Read does.
func ReadFile(name string, columns ...string) (*Trace, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	t, err := Read(f, columns...)
	if err != nil {
		return nil, fmt.Errorf("trace %q: %w", name, err)
	}
	return t, nil
}

// Read reads a recording, gzipped or not. Unless it is told the columns, it needs a header that names
// tick, id, x and y, in any order and letter case. Other columns than those, z and a rotation,
// anything above the header, comments and blank lines are passed over.
func Read(r io.Reader, columns ...string) (*Trace, error) {
	text, err := unpack(r)
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: text, N: maxText + 1}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxLine)
	lines.Split(splitLines)

	var (
		table = table{names: columns}
		line  int
		fault error
	)
	for fault == nil && lines.Scan() {
		line++
		fault = table.add(line, lines.Text())
	}
	// A failed read cuts the last line short, so it is the cause to report.
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: longer than %d bytes; is this a text file?", line+1, maxLine)
	case err != nil:
		return nil, fmt.Errorf("after line %d: %w", line, err)
	case limited.N == 0:
		return nil, fmt.Errorf("line %d: more than %d MiB of text; use a part of the recording", line, maxText>>20)
	case fault != nil:
		return nil, fault
	}
	rows, err := table.rows()
	if err != nil {
		return nil, err
	}
	t, err := assemble(rows)
	if err == nil {
		h := table.header
		t.Deep, t.Turns, t.Angles = h.index[colZ] >= 0, h.index[colQW] >= 0, h.angles
	}
	return t, err
}

// unpack undoes gzip, and any encoding that a byte-order mark announces.
func unpack(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) == "\x1f\x8b" {
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("damaged gzip file: %w", err)
		}
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

// splitLines is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

// sheetError matches a spreadsheet's error value, which begins like a comment
// but stands for a cell of a row.
var sheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])[\t;,]`)

// cutComment returns a line without its comment marker, if it has one. A code
// fence counts, for a table that was pasted from a chat.
func cutComment(line string) (text string, comment bool) {
	if sheetError.MatchString(line) {
		return line, false
	}
	for _, marker := range [...]string{"#", "//", "%", "```"} {
		if text, ok := strings.CutPrefix(strings.TrimLeft(line, " "), marker); ok {
			return text, true
		}
	}
	return line, false
}
