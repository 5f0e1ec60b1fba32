package lobby

import "strings"

// alphabet spells no words, and has no two signs that are easily taken for each other on a screen.
const alphabet = "CDFGHJKMNPQRTVWXZ234679"

const (
	// PrivateCode signs make one of 148 million codes, which is checked to be unused.
	PrivateCode = 6
	// ListedCode signs make one of 78 billion. A listed room is created by whoever reaches it first, so its code must be unused by chance.
	ListedCode = 8
)

// Code returns a code of so many signs, made from random bits.
func Code(random uint64, length int) string {
	code := make([]byte, length)
	for i := range code {
		code[i], random = alphabet[random%uint64(len(alphabet))], random/uint64(len(alphabet))
	}
	return string(code)
}

// AsCode returns the code that a player may have meant by a name, typed in any case and
// with spaces or hyphens, or "" if it cannot be one.
func AsCode(name string) string {
	var code []byte
	for _, c := range []byte(strings.ToUpper(name)) {
		if strings.IndexByte(alphabet, c) >= 0 {
			code = append(code, c)
		} else if c != ' ' && c != '-' {
			return ""
		}
	}
	if len(code) != PrivateCode && len(code) != ListedCode {
		return ""
	}
	return string(code)
}
