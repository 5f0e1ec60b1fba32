package trace

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// maxTick keeps ticks exact as floats, and their differences from overflowing.
const maxTick = 1 << 53

var (
	// decimal is stricter than strconv, which also takes NaN, Inf and hex.
	decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// thousands matches what reads as well with a thousands mark as with a decimal one.
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	// grouped matches what can only have thousands marks, by its decimal mark.
	grouped = map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*|,\d{3})$`),
		",": regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*|\.\d{3})$`),
	}
	// typography undoes a typeset minus sign.
	typography = strings.NewReplacer("\u2212", "-")
)

// An example is a cell that shows something about the file's notation.
type example struct {
	line int
	text string
}

func (e *example) note(line int, text string) {
	if e.line == 0 {
		*e = example{line, text}
	}
}

// A notation is how one file writes its coordinates, as learned from all of them.
type notation struct {
	point      example // has a point and no comma
	sureComma  example // has a comma that can only be decimal, as in 0,25
	whole      example // has no mark, and is not zero
	groupedFor string  // the decimal mark of a file that has thousands marks
}

func (n *notation) observe(line int, text string) {
	text = typography.Replace(text)
	points, commas := strings.Count(text, "."), strings.Count(text, ",")
	switch {
	case points+commas > 1:
		for mark, pattern := range grouped {
			if n.groupedFor == "" && pattern.MatchString(text) {
				n.groupedFor = mark
			}
		}
	case points == 1:
		n.point.note(line, text)
	case commas == 1 && !thousands.MatchString(text):
		n.sureComma.note(line, text)
	case commas == 0 && text != "0" && decimal.MatchString(text):
		n.whole.note(line, text)
	}
}

// parse reads a coordinate, once all have been observed. Its error reads on
// from the column's name.
func (n *notation) parse(cell string) (float64, error) {
	text := typography.Replace(cell)
	switch {
	case n.groupedFor != "":
		other := strings.Trim(".,", n.groupedFor)
		if strings.Contains(text, other) && !thousands.MatchString(text) && !grouped[n.groupedFor].MatchString(text) {
			return 0, fmt.Errorf("%.40q does not fit the thousands marks of other rows; save the numbers without them", cell)
		}
		text = strings.ReplaceAll(text, other, "")
	case !strings.Contains(text, ","):
	case n.point.line != 0:
		return 0, fmt.Errorf("%.40q has a comma, but %.40q on line %d has a point; use one decimal mark and no thousands marks", cell, n.point.text, n.point.line)
	case n.sureComma.line == 0 && n.whole.line != 0:
		return 0, fmt.Errorf("%.40q may have a decimal comma or, beside %.40q on line %d, a thousands mark; use decimal points and no thousands marks", cell, n.whole.text, n.whole.line)
	}
	v, ok := parseDecimal(text)
	if !ok {
		return 0, fmt.Errorf("%.40q is not a finite number", cell)
	}
	return v, nil
}

// parseDecimal reads a finite number with either decimal mark.
func parseDecimal(text string) (float64, bool) {
	text = strings.Replace(text, ",", ".", 1)
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && decimal.MatchString(text)
}

// parseTick reads a whole number, which may be written like 12.0 or 1.2e1.
func parseTick(cell string) (int64, error) {
	text := typography.Replace(cell)
	v, ok := parseDecimal(text)
	switch {
	case !ok:
		return 0, fmt.Errorf("tick %.40q is not a number; start the line with # if it is a comment", cell)
	case thousands.MatchString(text):
		return 0, fmt.Errorf("tick %.40q may have a decimal mark or a thousands mark; write ticks as plain whole numbers", cell)
	case v != math.Trunc(v):
		return 0, fmt.Errorf("tick %.40q is not a whole number; number the ticks rather than give their times", cell)
	case math.Abs(v) >= maxTick:
		return 0, fmt.Errorf("tick %.40q is too large; number the ticks from 0", cell)
	}
	return int64(v), nil
}
