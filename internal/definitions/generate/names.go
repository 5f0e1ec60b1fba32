package generate

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// inWord reports whether all three languages allow a character in an identifier. C# has only those of 16 bits.
func inWord(r rune) bool {
	return r <= 0xffff && (unicode.IsLetter(r) || unicode.IsDigit(r)) && !unicode.Is(unicode.Pattern_Syntax, r)
}

func isWord(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return !inWord(r) })
}

func first(name string) rune {
	r, _ := utf8.DecodeRuneInString(name)
	return r
}

// words splits "max_hp", "maxHp" and "MAX HP" alike, into lower case. It returns one at least.
func words(name string) (all []string) {
	name = strings.Map(func(r rune) rune {
		if unicode.IsMark(r) { // an accent, which Go does not allow, is no reason to end a word
			return -1
		}
		return r
	}, name)
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !inWord(r) }) {
		letters, start := []rune(part), 0
		for i := 1; i < len(letters); i++ {
			beforeLower := i+1 < len(letters) && unicode.IsLower(letters[i+1])
			if unicode.IsUpper(letters[i]) && (!unicode.IsUpper(letters[i-1]) || beforeLower) {
				all, start = append(all, strings.ToLower(string(letters[start:i]))), i
			}
		}
		all = append(all, strings.ToLower(string(letters[start:])))
	}
	if all == nil {
		return []string{"x"}
	}
	return all
}

func capital(word string) string {
	_, size := utf8.DecodeRuneInString(word)
	return strings.ToUpper(word[:size]) + word[size:]
}

// joined makes one identifier of a name's words. The underscore before a digit means nothing to Warren.
func joined(name string, spell func(i int, word string) string) string {
	all := words(name)
	for i := range all {
		all[i] = spell(i, all[i])
	}
	if unicode.IsDigit(first(all[0])) {
		all[0] = "_" + all[0]
	}
	return strings.Join(all, "")
}

// pascal leaves a name such as "MaxHP" as it is, and camel one such as "maxHP".
func pascal(name string) string {
	if isWord(name) && unicode.IsUpper(first(name)) {
		return name
	}
	return joined(name, func(_ int, word string) string { return capital(word) })
}

func camel(name string) string {
	if isWord(name) && unicode.IsLower(first(name)) {
		return name
	}
	return joined(name, func(i int, word string) string {
		if i == 0 {
			return word
		}
		return capital(word)
	})
}

// A scope gives out identifiers, each once.
type scope struct {
	reserved []string
	escape   string         // follows a name that is reserved
	taken    map[string]int // how often each has been asked for
}

func newScope(reserved []string, escape string) *scope {
	return &scope{reserved, escape, map[string]int{}}
}

// take returns name, or if that is taken the like of name2.
func (s *scope) take(name string) string {
	for given := name; ; given = name + strconv.Itoa(s.taken[name]) {
		if slices.Contains(s.reserved, given) {
			given += s.escape
		}
		if s.taken[given] == 0 {
			s.taken[given]++
			return given
		}
		s.taken[name] = max(s.taken[name], 1) + 1
	}
}
