// Package keyfile reads the files that hold secrets, keys and certificates.
//
// It is stricter than package pem, which passes over a damaged block in silence.
// What the blocks mean is left to its callers. No error quotes a file's content.
package keyfile

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode"
	"unicode/utf8"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize is several times a bundle of every public root certificate.
const maxSize = 1 << 20

// Read returns a file's text, without a byte order mark or the white space around each line.
func Read(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, cause(err)
	}
	defer func() { _ = file.Close() }()
	raw, err := io.ReadAll(io.LimitReader(transform.NewReader(file, utf.BOMOverride(transform.Nop)), maxSize+1))
	if err != nil {
		return nil, cause(err)
	}
	if len(raw) > maxSize {
		return nil, errors.New("it is larger than 1 MiB")
	}
	lines := bytes.FieldsFunc(raw, func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = bytes.TrimSpace(line)
	}
	return bytes.TrimSpace(bytes.Join(lines, []byte("\n"))), nil
}

// ReadLine returns the secret that is a file's one line. With more, or with bytes that
// are not text, there would be no telling which of them its other holders count.
func ReadLine(name string) (string, error) {
	text, err := Read(name)
	switch {
	case err != nil:
		return "", err
	case len(text) == 0:
		return "", errors.New("it is empty")
	case !utf8.Valid(text) || bytes.ContainsFunc(text, unicode.IsControl):
		return "", errors.New("it must be one line of text, as from: openssl rand -hex 32")
	}
	return string(text), nil
}

// cause leaves out the file's name, which callers give.
func cause(err error) error {
	if e, ok := errors.AsType[*os.PathError](err); ok {
		return e.Err
	}
	return err
}

// Blocks returns all the PEM blocks in a text, of which there is at least one.
func Blocks(text []byte) ([]*pem.Block, error) {
	var blocks []*pem.Block
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	switch marked := max(bytes.Count(text, []byte("-----BEGIN")), bytes.Count(text, []byte("-----END"))); {
	case marked == 0:
		return nil, errors.New(`it is not PEM, which has a line that starts with "-----BEGIN"`)
	case marked > len(blocks):
		return nil, fmt.Errorf("a PEM block is damaged or cut short (%d of %d are whole)", len(blocks), marked)
	}
	return blocks, nil
}
