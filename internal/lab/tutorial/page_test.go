//go:build unix

package tutorial_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The page's steps, by their numbers.
const (
	setUp = iota + 1
	define
	play
	cheat
	master
	lock
	test
)

// A block is some fenced text on the page.
type block struct {
	step     int
	language string // that of the <details> around it, if any
	file     string // named on the line before it, if it is a file or a change to one
	syntax   string
	text     string
}

type page []block

var landmarks = regexp.MustCompile("(?m)^(## )|<summary>(.+)</summary>|</details>|^(?:`(.+)`:\n\n)?```(\\w+)\n((?s:.*?))^```")

func readPage(t *testing.T) (p page) {
	text, err := os.ReadFile("../../../docs/guides/tutorial.md")
	must(t, err)
	step, language := 0, ""
	for _, m := range landmarks.FindAllStringSubmatch(string(text), -1) {
		switch {
		case m[1] != "":
			step++
		case m[4] == "":
			language = m[2]
		case m[3] == "" && m[4] != "sh" && m[4] != "text":
			t.Fatalf("nothing would compile this, since the line before it names no file:\n%s", m[5])
		default:
			p = append(p, block{step, language, m[3], m[4], m[5]})
		}
	}
	return p
}

// texts returns a step's commands, or what it says is printed.
func (p page) texts(step int, language, syntax string) (texts []string) {
	for _, b := range p {
		if b.step == step && b.language == language && b.syntax == syntax {
			texts = append(texts, strings.TrimSpace(b.text))
		}
	}
	return texts
}

// write saves a language's files in dir as they are after a step, but with another server's URL.
func (p page) write(t *testing.T, dir, language string, last int, url string) {
	files := map[string]string{}
	for _, b := range p {
		switch {
		case b.step > last || b.language != language || b.file == "":
		case b.syntax == "diff":
			files[b.file] = patch(t, files[b.file], b.text)
		default:
			files[b.file] = b.text
		}
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "ws://127.0.0.1:7450", url)), 0o600))
	}
}

// patch applies a diff that has no line numbers, so each of its changes must fit in exactly one place.
func patch(t *testing.T, text, diff string) string {
	for change := range strings.SplitSeq(diff, "@@\n") {
		var before, after string
		for line := range strings.Lines(change) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		if n := strings.Count(text, before); n != 1 {
			t.Fatalf("this change fits in %d places:\n%s", n, change)
		}
		text = strings.Replace(text, before, after, 1)
	}
	return text
}
