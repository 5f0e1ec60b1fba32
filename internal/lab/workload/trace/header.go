package trace

import (
	"encoding/csv"
	"fmt"
	"strings"
)

// The columns that a recording must have.
const (
	colTick = iota
	colID
	colX
	colY
	columns
)

var columnNames = [columns]string{"tick", "id", "x", "y"}

// aliases are what trackers and engines call the same columns. One counts only
// in a header that lacks the column's own name.
var aliases = [columns][]string{
	colTick: {"frame"},
	colID:   {"entity", "entityid"},
	colX:    {"posx", "positionx"},
	colY:    {"posy", "positiony"},
}

// A separator stands between cells. A space stands for any run of white space.
type separator rune

var separators = [...]separator{'\t', ';', ',', ' '}

// split cuts a line into trimmed cells.
func (s separator) split(line string) ([]string, error) {
	var cells []string
	switch {
	case s == ' ':
		cells = strings.Fields(line)
	case !strings.Contains(line, `"`):
		cells = strings.Split(line, string(s))
	default:
		r := csv.NewReader(strings.NewReader(line))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = rune(s), true, s != '\t'
		var err error
		if cells, err = r.Read(); err != nil {
			return nil, err
		}
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.Trim(cell, `"`))
	}
	return cells, nil
}

// A header says how to read the lines below it.
type header struct {
	line      int
	text      string
	separator separator
	width     int // cells, up to the last that has a name
	index     [columns]int
	missing   []string // columns that it does not name
	doubled   string   // a column that it names twice
}

// parseHeader reads a line as a header, with the separator that finds the most
// columns in it.
func parseHeader(line int, text string) header {
	best := header{missing: columnNames[:]}
	for _, s := range separators {
		cells, err := s.split(text)
		if err != nil {
			continue
		}
		h := header{line: line, text: text, separator: s, width: len(trimEmpty(cells))}
		for c, name := range columnNames {
			found := findColumn(cells, name)
			if len(found) == 0 {
				found = findColumn(cells, aliases[c]...)
			}
			if len(found) == 0 {
				h.missing = append(h.missing, name)
				continue
			}
			h.index[c] = found[0]
			if len(found) > 1 {
				h.doubled = name
			}
		}
		if len(h.missing) < len(best.missing) {
			best = h
		}
	}
	return best
}

// fault says why the header will not do, if it will not.
func (h header) fault() error {
	switch {
	case len(h.missing) > 0:
		return fmt.Errorf("line %d: the header %.80q has no column %s; it needs tick, id, x and y", h.line, h.text, strings.Join(h.missing, " or "))
	case h.doubled != "":
		return fmt.Errorf("line %d: the header has more than one column %s; rename the others", h.line, h.doubled)
	}
	return nil
}

var joiners = strings.NewReplacer("_", "", ".", "", " ", "")

// findColumn lists the cells that have one of the names, apart from letter
// case, what joins their words, and a unit as in "x (m)", "x [m]" or "x/m".
func findColumn(cells []string, names ...string) (found []int) {
	for i, cell := range cells {
		if unit := strings.IndexAny(cell, "([/"); unit >= 0 {
			cell = cell[:unit]
		}
		cell = joiners.Replace(cell)
		for _, name := range names {
			if strings.EqualFold(cell, name) {
				found = append(found, i)
			}
		}
	}
	return found
}

// trimEmpty drops the empty cells that spreadsheets leave at the end of a line.
func trimEmpty(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
