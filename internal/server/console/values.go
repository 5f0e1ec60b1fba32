package console

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/warren/warren/internal/core/proto/schema"
)

// What is shown of one value.
const (
	maxValues      = 256 // fields of an entity or an object
	maxBriefValues = 32  // of an event, an edit or a list's element
	maxText        = 200 // bytes of a string or a list
)

type fieldValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// nameOf returns the path, within its layout, of a lane or blob. Blobs are numbered after lanes.
func nameOf(l *schema.Layout, field int) string {
	var path string
	if field < len(l.Lanes) {
		path = l.Lanes[field].Name()
	} else {
		path = l.Blobs[field-len(l.Lanes)].Name
	}
	return strings.TrimPrefix(strings.TrimPrefix(path, l.Path()), ".")
}

// valuesOf returns up to limit of a part's fields. Strings and lists keep their places when a large array would take them all.
func valuesOf(l *schema.Layout, p schema.Part, limit int) (values []fieldValue, omitted int) {
	blobs := p.Blobs[:min(len(p.Blobs), max(limit/2, limit-len(p.Codes)))]
	for i, code := range p.Codes[:min(len(p.Codes), limit-len(blobs))] {
		values = append(values, fieldValue{nameOf(l, i), laneText(&l.Lanes[i], code)})
	}
	for i, blob := range blobs {
		values = append(values, fieldValue{nameOf(l, len(l.Lanes)+i), blobText(&l.Blobs[i], blob)})
	}
	return values, len(p.Codes) + len(p.Blobs) - len(values)
}

func laneText(l *schema.Lane, code uint64) string {
	switch l.Class {
	case schema.Flag:
		return strconv.FormatBool(code != 0)
	case schema.Integer:
		if signed, ok := l.FromInt(int64(l.Int(code))); ok && signed == code {
			return strconv.FormatInt(int64(l.Int(code)), 10)
		}
		return strconv.FormatUint(l.Int(code), 10)
	case schema.Rotation:
		return fmt.Sprintf("%.3f", schema.UnpackRotation(code))
	case schema.Angle:
		return fmt.Sprintf("%.3f rad", l.Float(code))
	}
	return strconv.FormatFloat(l.Float(code), 'g', 7, 64)
}

// blobText gives only the length of bytes that are not text, such as a token's.
func blobText(b *schema.Blob, v string) string {
	switch {
	case b.Form != schema.Bytes:
		return listText(b, v)
	case !utf8.ValidString(v) || strings.ContainsFunc(v, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return fmt.Sprint(len(v), " bytes")
	case len(v) > maxText:
		return fmt.Sprintf("%q… (%d bytes)", strings.ToValidUTF8(v[:maxText], ""), len(v))
	}
	return strconv.Quote(v)
}

func listText(b *schema.Blob, v string) string {
	var items []string
	size := 0
	for i, elem := range b.Elems(v) {
		if size > maxText {
			items = append(items, fmt.Sprint("… ", b.Count(v)-i, " more"))
			break
		}
		item := partText(b.Elem, *elem, maxBriefValues)
		if len(b.Elem.Lanes)+len(b.Elem.Blobs) != 1 || nameOf(b.Elem, 0) != "" {
			item = "{" + item + "}"
		}
		items, size = append(items, item), size+len(item)+len(", ")
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// partText gives up to limit fields on one line.
func partText(l *schema.Layout, p schema.Part, limit int) string {
	values, omitted := valuesOf(l, p, limit)
	items := convert(values, func(f fieldValue) string { return strings.TrimPrefix(f.Name+": "+f.Value, ": ") })
	if omitted > 0 {
		items = append(items, fmt.Sprint("… ", omitted, " more"))
	}
	return strings.Join(items, ", ")
}

// tooLong stands for a value that is not read.
func tooLong(size int) string { return fmt.Sprintf("(%d bytes, not shown)", size) }
