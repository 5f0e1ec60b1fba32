// Package jsonscan reads JSON files that people may have edited, and says on which line and under which keys a fault lies.
//
// It owns encodings, syntax and keys that are given twice. What the values mean is left to its callers.
package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/warren/warren/internal/core/proto/schema"
)

// A Scanner gives the tokens of valid JSON, and knows where it is. After its first error it gives only nulls.
type Scanner struct {
	text    []byte
	decoder *json.Decoder
	path    []string // each with the dot or brackets that join it to the last
	err     error
}

// New checks that a file is JSON, in UTF-8 or with a byte order mark.
func New(file []byte) (*Scanner, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, err
	}
	s := &Scanner{text: text, decoder: json.NewDecoder(bytes.NewReader(text))}
	s.decoder.UseNumber()
	s.decoder.DisallowUnknownFields()
	// Package json would put U+FFFD in place of what is not UTF-8, and so change a name without a word.
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) {
			return nil, fmt.Errorf("line %d: the text is not UTF-8; save the file as UTF-8", i+1)
		}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d: this is not JSON: %w", s.line(max(syntax.Offset-1, 0)), syntax)
	}
	return s, nil
}

func (s *Scanner) line(offset int64) int { return 1 + bytes.Count(s.text[:offset], []byte("\n")) }

// Fail records what is wrong with the last token, unless something was wrong before.
func (s *Scanner) Fail(format string, args ...any) {
	if s.err != nil {
		return
	}
	place := fmt.Sprint("line ", s.line(s.decoder.InputOffset()))
	if len(s.path) > 0 {
		place += ", " + strings.TrimPrefix(strings.Join(s.path, ""), ".")
	}
	s.err = fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
}

// Err is the first error.
func (s *Scanner) Err() error { return s.err }

// Ahead is the text from the next token on.
func (s *Scanner) Ahead() []byte { return bytes.TrimLeft(s.text[s.decoder.InputOffset():], " \t\r\n") }

// Next returns the next token. A number is a json.Number.
func (s *Scanner) Next() (token json.Token) {
	if s.err == nil {
		token, s.err = s.decoder.Token()
	}
	return token
}

// Decode reads the next value whole.
func (s *Scanner) Decode(into any) {
	if s.err != nil {
		return
	}
	if err := s.decoder.Decode(into); err != nil {
		s.Fail("%s", strings.TrimPrefix(err.Error(), "json: "))
	}
}

// Want fails unless ok, saying what should have been in a token's place.
func (s *Scanner) Want(ok bool, what string, token json.Token) bool {
	if ok {
		return true
	}
	got := fmt.Sprint(token)
	switch token := token.(type) {
	case nil:
		got = "null"
	case string:
		got = fmt.Sprintf("%.40q", token)
	}
	s.Fail("there must be %s here, not %s", what, got)
	return false
}

// Entries calls f to read the value of each key of an object, whose first token is given.
func (s *Scanner) Entries(first json.Token, f func(key string)) {
	if !s.Want(first == json.Delim('{'), "an object in { }", first) {
		return
	}
	seen := map[string]string{}
	for s.err == nil && s.decoder.More() {
		key, _ := s.Next().(string)
		s.path = append(s.path, "."+key)
		if earlier, twice := seen[schema.Fold(key)]; twice {
			s.Fail("%q is already there; give it once", earlier)
		}
		seen[schema.Fold(key)] = key
		f(key)
		s.path = s.path[:len(s.path)-1]
	}
	s.Next()
}

// Elements calls f to read each element of a list, whose first token is given.
func (s *Scanner) Elements(first json.Token, f func()) {
	if !s.Want(first == json.Delim('['), "a list in [ ]", first) {
		return
	}
	for i := 0; s.err == nil && s.decoder.More(); i++ {
		s.path = append(s.path, fmt.Sprintf("[%d]", i))
		f()
		s.path = s.path[:len(s.path)-1]
	}
	s.Next()
}
