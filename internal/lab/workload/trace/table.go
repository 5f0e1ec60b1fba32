package trace

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// A table collects a file's lines. Coordinates stay text until the end, since
// what a comma means in one of them may show only in another.
type table struct {
	names     []string // of its columns, if it has no header
	header    *header
	commented bool   // the header is in a comment, so a later one may replace it
	nearest   header // the line most like a header, to explain finding none
	firstText int    // the first line that is neither blank nor a comment
	records   []record
	notation  notation
}

type record struct {
	line  int
	cells [columns]string
}

// add takes the file's next line.
func (t *table) add(line int, text string) error {
	text, comment := cutComment(text)
	if strings.Trim(text, " \t;,\"") == "" {
		return nil
	}
	if !comment && t.firstText == 0 {
		t.firstText = line
	}
	if t.header == nil && t.names != nil && !comment {
		h, err := givenHeader(t.names, line, text)
		if t.header = &h; err != nil {
			return err
		}
	}
	if t.names == nil && (t.header == nil || t.commented && len(t.records) == 0) {
		h := parseHeader(line, text)
		if len(h.missing) == 0 {
			t.header, t.commented = &h, comment
			return h.fault()
		}
		if len(h.missing) <= required/2 && (t.nearest.line == 0 || len(h.missing) < len(t.nearest.missing)) {
			t.nearest = h
		}
	}
	// The header comes again where two recordings were joined.
	if comment || t.header == nil || text == t.header.text {
		return nil
	}
	if err := t.addRecord(line, text); err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return nil
}

func (t *table) addRecord(line int, text string) error {
	h := t.header
	cells, err := h.separator.split(text)
	if err != nil {
		return err
	}
	if cells = trimEmpty(cells); len(cells) > h.width {
		advice := ""
		if h.separator == ',' {
			advice = "; with decimal commas, separate the cells by semicolons or tabs"
		}
		return fmt.Errorf("%d cells, but %d columns are named%s", len(cells), h.width, advice)
	}
	r := record{line: line}
	for c, i := range h.index {
		switch {
		case i < 0:
			continue
		case i >= len(cells) || cells[i] == "":
			return fmt.Errorf("no value for %s in %.80q; start the line with # if it is a comment", columnNames[c], text)
		case c >= colX || c == colTick && h.timed:
			t.notation.observe(line, cells[i])
		}
		r.cells[c] = cells[i]
	}
	t.records = append(t.records, r)
	if !h.timed {
		_, err = parseTick(r.cells[colTick])
	}
	return err
}

// rows returns the table's rows, of which there is at least one.
func (t *table) rows() ([]row, error) {
	switch {
	case t.header == nil && t.nearest.line != 0:
		return nil, t.nearest.fault()
	case t.header == nil && t.firstText != 0:
		return nil, fmt.Errorf("line %d: no header here or below; name the columns tick, id, x and y in a line above the rows, or with --columns", t.firstText)
	case t.header == nil:
		return nil, errors.New("empty; it needs the columns tick, id, x and y under a header")
	case len(t.records) == 0:
		return nil, fmt.Errorf("line %d: no rows below the header", t.header.line)
	}
	rows := make([]row, len(t.records))
	for i := range t.records {
		var err error
		if rows[i], err = t.parse(&t.records[i]); err != nil {
			return nil, fmt.Errorf("line %d: %w", rows[i].line, err)
		}
	}
	if t.header.timed {
		return rows, numberTimes(rows)
	}
	return rows, nil
}

func (t *table) parse(from *record) (r row, err error) {
	r = row{line: from.line, id: from.cells[colID]}
	if !t.header.timed {
		r.tick, _ = parseTick(from.cells[colTick]) // which addRecord has tried
	} else if r.time, err = t.notation.parse(from.cells[colTick]); err != nil {
		return r, fmt.Errorf("time %w", err)
	}
	for i, to := range []*float64{&r.X, &r.Y, &r.Z, &r.Rot[0], &r.Rot[1], &r.Rot[2], &r.Rot[3]} {
		if cell := from.cells[colX+i]; cell != "" {
			if *to, err = t.notation.parse(cell); err != nil {
				return r, fmt.Errorf("%s %w", columnNames[colX+i], err)
			}
		}
	}
	if length := math.Sqrt(r.Rot.Dot(r.Rot)); from.cells[colQW] != "" && math.Abs(length-1) > 0.1 {
		return r, fmt.Errorf("the rotation %v has a length of %.3g; qx, qy, qz and qw must be a unit quaternion", r.Rot, length)
	}
	return r, nil
}
