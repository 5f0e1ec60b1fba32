package trace

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// The columns that are read. A recording must have the first few.
const (
	colTick = iota
	colID
	colX
	colY
	colZ
	colQX
	colQY
	colQZ
	colQW
	columns

	required = colZ
)

var columnNames = [columns]string{"tick", "id", "x", "y", "z", "qx", "qy", "qz", "qw"}

// aliases are what trackers and engines call the same columns. One counts only
// in a header that lacks the column's own name.
var aliases = [columns][]string{
	colTick: {"frame"},
	colID:   {"entity", "entityid", "player", "playerid"},
	colX:    {"posx", "positionx"},
	colY:    {"posy", "positiony"},
	colZ:    {"posz", "positionz"},
	colQX:   {"rotx", "rotationx", "quatx"},
	colQY:   {"roty", "rotationy", "quaty"},
	colQZ:   {"rotz", "rotationz", "quatz"},
	colQW:   {"rotw", "rotationw", "quatw"},
}

// timeNames stand in for a tick, in any unit.
var timeNames = []string{"t", "time"}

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
	width     int          // cells, up to the last that has a name
	index     [columns]int // -1 for one that it does not name
	missing   []string     // those of them that are required
	timed     bool         // its tick is a time
	angles    bool         // it has only part of a quaternion, which is not read
	doubled   string       // a column that it names twice
}

// parseHeader reads a line as a header, with the separator that finds the most
// columns in it.
func parseHeader(line int, text string) header {
	best := header{missing: columnNames[:required]}
	for _, s := range separators {
		if cells, err := s.split(text); err == nil {
			if h := headerOf(cells); len(h.missing) < len(best.missing) {
				best = h
				best.line, best.text, best.separator = line, text, s
			}
		}
	}
	return best
}

func headerOf(cells []string) header {
	h := header{width: len(trimEmpty(cells))}
	for c, name := range columnNames {
		found := findColumn(cells, name)
		if len(found) == 0 {
			found = findColumn(cells, aliases[c]...)
		}
		if len(found) == 0 && c == colTick {
			found, h.timed = findColumn(cells, timeNames...), true
		}
		switch h.index[c] = append(found, -1)[0]; {
		case len(found) == 0 && c < required:
			h.missing = append(h.missing, name)
		case len(found) > 1:
			h.doubled = name
		}
	}
	if quat := h.index[colQX:]; slices.Contains(quat, -1) {
		h.angles = slices.Max(quat) >= 0
		copy(quat, []int{-1, -1, -1, -1})
	}
	return h
}

// givenHeader is for a file that has none. Its separator is the one that gives the first row a cell for each name.
func givenHeader(names []string, line int, text string) (header, error) {
	h := headerOf(names)
	switch {
	case len(h.missing) > 0:
		return h, fmt.Errorf("the columns %q have no %s; they need tick, id, x and y", names, strings.Join(h.missing, " or "))
	case h.doubled != "":
		return h, fmt.Errorf("the columns %q have more than one %s", names, h.doubled)
	}
	for _, h.separator = range separators {
		if cells, err := h.separator.split(text); err == nil && len(trimEmpty(cells)) == h.width {
			return h, nil
		}
	}
	return h, fmt.Errorf("line %d: %.80q does not have a cell for each of the %d columns; name any that is not to be read _, and start a title with #", line, text, h.width)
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
