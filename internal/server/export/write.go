package export

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/object/tree"
)

const (
	// maxExact is the greatest whole number that tools whose numbers are floats leave as it is.
	maxExact = 1<<53 - 1
	// An array of up to maxPadded elements is written with the zeros at its end, for people to fill in.
	maxPadded = 256
)

// Write writes all of a table's objects.
func Write(out io.Writer, s *schema.Schema, table *object.Table) error {
	w, scopes := newWriter(out, s, table), table.Scopes()
	w.key(sections[schema.RoomWide]).scope(object.Scope{})
	for _, reach := range []schema.Reach{schema.PerZone, schema.Private} {
		w.key(sections[reach]).open("{")
		for _, scope := range scopes {
			if scope.Reach == reach {
				w.key(strconv.FormatUint(uint64(scope.ID), 10)).scope(scope)
			}
		}
		w.close("}")
	}
	return w.finish()
}

// newWriter begins a file, with the keys that every one has.
func newWriter(out io.Writer, s *schema.Schema, table *object.Table) *writer {
	w := &writer{out: bufio.NewWriter(out), schema: s, table: table, shapes: shapes{}}
	w.open("{")
	w.key("format").put(strconv.Itoa(format))
	w.key("game").put(quote(s.Name))
	return w
}

func (w *writer) finish() error {
	w.close("}")
	w.put("\n")
	return w.out.Flush()
}

type writer struct {
	out    *bufio.Writer
	schema *schema.Schema
	table  *object.Table
	shapes shapes
	tree   *tree.Tree // of the current object

	depth int
	empty bool // the innermost brackets hold nothing yet
}

func (w *writer) put(text string) { _, _ = w.out.WriteString(text) } // Flush has any error

func (w *writer) open(bracket string) {
	w.put(bracket)
	w.depth, w.empty = w.depth+1, true
}

func (w *writer) close(bracket string) {
	if w.depth--; !w.empty {
		w.newLine()
	}
	w.put(bracket)
	w.empty = false
}

func (w *writer) newLine() { w.put("\n" + strings.Repeat("  ", w.depth)) }

// item starts a line for the next value in brackets.
func (w *writer) item() *writer {
	if !w.empty {
		w.put(",")
	}
	w.empty = false
	w.newLine()
	return w
}

func (w *writer) key(name string) *writer {
	w.item().put(quote(name) + ": ")
	return w
}

func quote(text string) string {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(text) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}

func (w *writer) scope(scope object.Scope) {
	w.open("{")
	current := ""
	for o := range w.table.Wholes(scope, w.schema) {
		if o.Type != current {
			if current != "" {
				w.close("}")
			}
			current = o.Type
			w.key(current).open("{")
		}
		w.tree = o.Value
		shape := w.shapes.of(w.schema, o.Type, scope.Reach)
		if w.key(strconv.Itoa(o.Index)); shape != nil && o.Value.Show(shape).Cut {
			w.marked(o.Value.Root, shape)
		} else {
			w.value(o.Value.Root, shape)
		}
	}
	if current != "" {
		w.close("}")
	}
	w.close("}")
}

// value writes a node, whose shape is nil if the definitions have no place for it.
func (w *writer) value(n tree.Node, s *tree.Shape) {
	switch {
	case s != nil && holds(s, n):
		w.plain(n, s)
	case n == "":
		w.put("null")
	default:
		w.marked(n, s)
	}
}

// holds reports whether a shape can hold a node, leaving aside its fields or elements, which speak for themselves.
func holds(s *tree.Shape, n tree.Node) bool {
	switch {
	case n != "" && n.Kind() != s.Kind:
		return false
	case s.Kind == tree.Rotation:
		code, _ := n.Int()
		return schema.PackRotation(schema.UnpackRotation(code)) == code
	case s.Lane != nil:
		return s.Nearest(n) == n
	case s.Kind == tree.String && !utf8.ValidString(n.Text()), s.IsBytes() && n != "" && !n.IsBytes():
		return false
	}
	return s.Fits(n)
}

func (w *writer) plain(n tree.Node, s *tree.Shape) {
	switch {
	case s.Kind == tree.Rotation:
		code, _ := n.Int()
		q := schema.UnpackRotation(code)
		w.floats(q[:])
	case s.Kind.Floats() > 0:
		w.floats(shortest(n, s))
	default:
		w.body(n, s, plainMark(s))
	}
}

func (w *writer) marked(n tree.Node, s *tree.Shape) {
	k := n.Kind()
	m := mark{k, k == tree.Token || n.IsBytes() && (s == nil || s.Kind != k || s.IsBytes()) || k == tree.String && !utf8.ValidString(n.Text())}
	if s != nil && s.Kind != k {
		s = nil
	}
	w.put(`{"` + markPrefix + marks[m] + `": `)
	w.body(n, s, m)
	w.put("}")
}

// body writes a node exactly. Its shape, if it has one, is of its kind.
func (w *writer) body(n tree.Node, s *tree.Shape, m mark) {
	switch k := m.kind; {
	case m.base64:
		w.put(`"` + base64.StdEncoding.EncodeToString([]byte(n.Text())) + `"`)
	case k == tree.Bool:
		w.put(strconv.FormatBool(n != ""))
	case k == tree.Integer || k == tree.Rotation:
		w.put(integerText(n.Int()))
	case k == tree.String:
		w.put(quote(n.Text()))
	case k == tree.Struct:
		w.fields(n, s)
	case k == tree.Array || k == tree.Slice:
		w.list(n, s, k)
	default:
		w.floats(components(n, k))
	}
}

func integerText(v uint64, negative bool) string {
	text, size := strconv.FormatUint(v, 10), v
	if negative {
		text, size = strconv.FormatInt(int64(v), 10), -v
	}
	if size > maxExact {
		return `"` + text + `"`
	}
	return text
}

func components(n tree.Node, k tree.Kind) []float64 {
	floats := make([]float64, k.Floats())
	for i := range floats {
		floats[i] = n.Float(i)
	}
	return floats
}

// shortest returns a node's floats, as 0.1 rather than 0.10000000149011612 where that means the same to its field.
func shortest(n tree.Node, s *tree.Shape) []float64 {
	floats := components(n, s.Kind)
	for i, v := range floats {
		floats[i], _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', -1, 32), 64)
	}
	if short, err := rounded(floats, s); err == nil && short == n {
		return floats
	}
	return components(n, s.Kind)
}

func (w *writer) floats(floats []float64) {
	texts := make([]string, len(floats))
	for i, v := range floats {
		if math.IsInf(v, 0) {
			texts[i] = `"` + strconv.FormatFloat(v, 'g', -1, 64) + `"`
		} else {
			text, _ := json.Marshal(v) // no stored float is NaN
			texts[i] = string(text)
		}
	}
	if len(texts) == 1 {
		w.put(texts[0])
	} else {
		w.put("[" + strings.Join(texts, ", ") + "]")
	}
}

// fields writes all that the definitions have, and then those that they lack.
func (w *writer) fields(n tree.Node, s *tree.Shape) {
	w.open("{")
	stored := map[string]tree.Node{}
	for name, value := range w.tree.Fields(n) {
		stored[schema.Fold(name)] = value
	}
	if s != nil {
		for _, f := range s.Fields {
			w.key(f.Name()).value(stored[schema.Fold(f.Name())], f)
		}
	}
	for name, value := range w.tree.Fields(n) {
		if s.Field(name) == nil {
			w.key(name).value(value, nil)
		}
	}
	w.close("}")
}

func (w *writer) list(n tree.Node, s *tree.Shape, k tree.Kind) {
	w.open("[")
	written, elem := 0, elemOf(s, k)
	for e := range n.Elems() {
		w.item().value(e, elem)
		written++
	}
	for ; k == tree.Array && s != nil && s.Len <= maxPadded && written < s.Len; written++ {
		w.item().value("", elem)
	}
	w.close("]")
}
