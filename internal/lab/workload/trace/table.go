package trace

import (
	"errors"
	"fmt"
	"strings"
)

// A table collects a file's lines. Coordinates stay text until the end, since
// what a comma means in one of them may show only in another.
type table struct {
	header    *header
	commented bool   // the header is in a comment, so a later one may replace it
	nearest   header // the line most like a header, to explain finding none
	firstText int    // the first line that is neither blank nor a comment
	records   []record
	notation  notation
}

type record struct {
	line     int
	tick     int64
	id, x, y string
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
	if t.header == nil || t.commented && len(t.records) == 0 {
		h := parseHeader(line, text)
		if len(h.missing) == 0 {
			t.header, t.commented = &h, comment
			return h.fault()
		}
		if len(h.missing) <= columns/2 && (t.nearest.line == 0 || len(h.missing) < len(t.nearest.missing)) {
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
		return fmt.Errorf("%d cells, but the header on line %d has %d%s", len(cells), h.line, h.width, advice)
	}
	var cell [columns]string
	for c, i := range h.index {
		if i >= len(cells) || cells[i] == "" {
			return fmt.Errorf("no value for %s in %.80q; start the line with # if it is a comment", columnNames[c], text)
		}
		cell[c] = cells[i]
	}
	tick, err := parseTick(cell[colTick])
	if err != nil {
		return err
	}
	t.notation.observe(line, cell[colX])
	t.notation.observe(line, cell[colY])
	t.records = append(t.records, record{line, tick, cell[colID], cell[colX], cell[colY]})
	return nil
}

// rows returns the table's rows, of which there is at least one.
func (t *table) rows() ([]row, error) {
	switch {
	case t.header == nil && t.nearest.line != 0:
		return nil, t.nearest.fault()
	case t.header == nil && t.firstText != 0:
		return nil, fmt.Errorf("line %d: no header here or below; name the columns tick, id, x and y in a line above the rows", t.firstText)
	case t.header == nil:
		return nil, errors.New("empty; it needs the columns tick, id, x and y under a header")
	case len(t.records) == 0:
		return nil, fmt.Errorf("line %d: no rows below the header", t.header.line)
	}
	rows := make([]row, len(t.records))
	for i, r := range t.records {
		x, err := t.notation.parse(r.x)
		if err != nil {
			return nil, fmt.Errorf("line %d: x %w", r.line, err)
		}
		y, err := t.notation.parse(r.y)
		if err != nil {
			return nil, fmt.Errorf("line %d: y %w", r.line, err)
		}
		rows[i] = row{r.line, r.tick, r.id, x, y}
	}
	return rows, nil
}
