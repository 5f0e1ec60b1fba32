// Package patch says how to make one string from another, in about the bits that differ.
//
// Values are packed with no regard for bytes, and an element that is added moves all the bits after it. So a patch is a list of splices of bits:
//
//	EG(8) the result's length in bytes; 16 bits of its CRC-32
//	splices, each after a 1 bit, until a 0 bit: EG(8) bits to keep; EG(2) bits to drop; SG(0) how many more than that follow; those bits
//
// What is left of the old string is kept.
package patch

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	mathbits "math/bits"
	"strings"

	"github.com/warren/warren/internal/core/proto/bits"
)

// MinSize is the length of the shortest string that is worth a patch.
const MinSize = 64

const (
	longOrder, dropOrder = 8, 2
	checkBits            = 16
	maxSize              = 1 << 28

	// A match is found by an anchor of 64 bits, which is first looked for where it would be had nothing
	// else moved. From searchAfter bits into a difference, it is looked for in the next searchSpan bytes too, up to maxSearches times.
	anchor      = 64
	searchAfter = 128
	searchSpan  = 2 << 10
	maxSearches = 64
	// compared is how far two matches are followed to tell which is better.
	compared = 4 << 10
)

// errMismatch says that a patch was not made from the string that it is applied to.
var errMismatch = errors.New("a patch does not fit the value that it is for")

// Make returns a patch, or "" if that would save little.
func Make(old, next string) string {
	if min(len(old), len(next)) < MinSize {
		return ""
	}
	var w bits.Writer
	w.Golomb(uint64(len(next)), longOrder)
	w.Uint(uint64(crc32.ChecksumIEEE([]byte(next))), checkBits)
	d := differ{old: text{old, 0}, next: text{next, 0}}
	for worth := 8 * len(next) * 3 / 4; ; {
		keep := common(d.old, d.next, d.next.left())
		if d.old.at, d.next.at = d.old.at+keep, d.next.at+keep; d.old.left()+d.next.left() == 0 {
			w.Bool(false)
			return string(w.Data())
		}
		drop, add := d.realign()
		if w.Len()+add > worth {
			return ""
		}
		w.Bool(true)
		w.Golomb(uint64(keep), longOrder)
		w.Golomb(uint64(drop), dropOrder)
		w.Signed(int64(add-drop), 0)
		d.old.at += drop
		d.next.copyTo(&w, add)
	}
}

// Size is the length of the string that a patch claims to make.
func Size(patch string) int {
	var r bits.Reader
	r.ResetString(patch)
	return int(min(r.Golomb(longOrder), maxSize))
}

// Apply returns the string that a patch makes. It takes time in step with Size.
func Apply(old, patch string) (string, error) {
	var w bits.Writer
	var r bits.Reader
	r.ResetString(patch)
	size, check, from := min(r.Golomb(longOrder), maxSize), r.Uint(checkBits), text{old, 0}
	for r.Bool() {
		keep, drop := r.Golomb(longOrder), r.Golomb(dropOrder)
		add := drop + uint64(r.Signed(0))
		if left := uint64(from.left()); keep > left || drop > left-keep || add > uint64(r.Left()) || uint64(w.Len())+keep > 8*size {
			return "", errMismatch
		}
		from.copyTo(&w, int(keep))
		from.at += int(drop)
		(&text{patch, 8*len(patch) - r.Left()}).copyTo(&w, int(add))
		r.Skip(int(add))
	}
	if r.Err() != nil || uint64(w.Len()+from.left()) != 8*size {
		return "", errMismatch
	}
	if from.copyTo(&w, from.left()); uint16(crc32.ChecksumIEEE(w.Data())) != uint16(check) {
		return "", errMismatch
	}
	return string(w.Data()), nil
}

// A text is the bits of a string from a place on.
type text struct {
	s  string
	at int
}

func (t text) left() int { return 8*len(t.s) - t.at }

func (t text) from(n int) text { return text{t.s, t.at + n} }

// word returns the first 64 bits, with zeros past the end.
func (t text) word() uint64 {
	var b [9]byte
	copy(b[:], t.s[t.at/8:])
	return binary.BigEndian.Uint64(b[:])<<(t.at%8) | uint64(b[8])>>(8-t.at%8)
}

// ones is the number of bits up to the last that is set. A packed value ends there, before its padding.
func (t text) ones() int {
	s := strings.TrimRight(t.s, "\x00")
	if s == "" {
		return -t.at
	}
	return 8*len(s) - mathbits.TrailingZeros8(s[len(s)-1]) - t.at
}

func (t *text) copyTo(w *bits.Writer, n int) {
	for ; n > 0; n -= 64 {
		width := min(n, 64)
		w.Uint(t.word()>>(64-width), width)
		t.at += width
	}
}

// common counts the bits that two texts start with alike, up to a number.
func common(a, b text, most int) (n int) {
	most = min(most, a.left(), b.left())
	for ; n < most; n += 64 {
		if x := a.from(n).word() ^ b.from(n).word(); x != 0 {
			return min(n+mathbits.LeadingZeros64(x), most)
		}
	}
	return most
}

// A differ goes through two strings side by side.
type differ struct {
	old, next text
	searches  int
}

// realign returns how many bits of each come before they are alike again. It looks ever further into the new, so that a long difference takes few tries.
func (d *differ) realign() (drop, add int) {
	for add = 8; add+anchor <= d.next.left(); add += add / 2 {
		if drop = d.find(add); drop >= 0 {
			for min(drop, add) > 0 && common(d.old.from(drop-1), d.next.from(add-1), 1) == 1 {
				drop, add = drop-1, add-1
			}
			return drop, add
		}
	}
	return d.old.left(), d.next.left()
}

// find returns where the old text has what the new one has after so many bits, or -1.
func (d *differ) find(after int) (at int) {
	want, best := d.next.from(after), anchor-1
	at = -1
	for _, place := range [...]int{after, d.old.ones() - want.ones(), d.old.left() - want.left()} {
		if place < 0 || place > d.old.left() {
			continue
		}
		if n := common(d.old.from(place), want, compared); n > best {
			at, best = place, n
		}
	}
	if at >= 0 || after < searchAfter || d.searches == maxSearches {
		return at
	}
	d.searches++
	return d.old.index(want)
}

// index returns a place in the next searchSpan bytes that starts as want does, or -1. Wherever that is, seven whole bytes are among its 64 bits.
func (t text) index(want text) int {
	first := t.at/8 + 1
	span := t.s[min(first, len(t.s)):min(first+searchSpan, len(t.s))]
	for lead := 1; lead <= 8; lead++ {
		var word [8]byte
		binary.BigEndian.PutUint64(word[:], want.from(lead).word())
		if i := strings.Index(span, string(word[:7])); i >= 0 {
			if at := 8*(first+i) - lead - t.at; at >= 0 && common(t.from(at), want, anchor) == anchor {
				return at
			}
		}
	}
	return -1
}
