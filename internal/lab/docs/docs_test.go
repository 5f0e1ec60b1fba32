// Package docs_test keeps the manual short, and what points into it or out of it true.
package docs_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

var repository = os.DirFS("../../..")

// built are the folders that tools fill, perhaps while this test runs.
var built = []string{".git", ".godot", "node_modules", "dist", "bin", "obj", "out"}

var readTexts = sync.OnceValues(func() (map[string]string, error) {
	texts := map[string]string{}
	return texts, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains(built, entry.Name()) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		data, err := fs.ReadFile(repository, name)
		if !bytes.Contains(data, []byte{0}) {
			texts[name] = string(data)
		}
		return err
	})
})

// texts returns the repository's text files whose paths match a pattern.
func texts(t *testing.T, pattern string) map[string]string {
	all, err := readTexts()
	if err != nil {
		t.Fatal(err)
	}
	wanted, found := regexp.MustCompile(pattern), map[string]string{}
	for name, text := range all {
		if wanted.MatchString(name) {
			found[name] = text
		}
	}
	if len(found) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return found
}

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// resolve checks that a file or folder exists, and that any "#anchor" after it is one that GitHub gives to a heading there.
func resolve(target string) error {
	name, anchor, anchored := strings.Cut(target, "#")
	if !anchored {
		_, err := fs.Stat(repository, name)
		return err
	}
	page, err := fs.ReadFile(repository, name)
	if err != nil {
		return err
	}
	for _, h := range heading.FindAllSubmatch(codeBlock.ReplaceAll(page, nil), -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(h[1])), ""), " ", "-") == anchor {
			return nil
		}
	}
	return fmt.Errorf("%s has no heading #%s", name, anchor)
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):]+)\)`)
	for name, page := range texts(t, `\.md$`) {
		prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(page, ""), "")
		for _, l := range link.FindAllStringSubmatch(prose, -1) {
			target := path.Join(path.Dir(name), l[1])
			if strings.HasPrefix(l[1], "#") {
				target = name + l[1]
			}
			if err := resolve(target); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestEveryPageThatIsNamedExists(t *testing.T) {
	page := regexp.MustCompile(`\bdocs/[\w/-]+\.(md|png)(#[\w-]+)?`)
	for name, text := range texts(t, "") {
		for _, target := range page.FindAllString(text, -1) {
			if err := resolve(target); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestTheTableOfNamesHasOnlyRealOnes(t *testing.T) {
	const page = "docs/guides/names.md"
	columns := []string{
		`^(orders/)?[a-z]+\.go$`,
		`^sdk/js/src/`,
		`^sdk/csharp/package/Runtime/`,
		`^sdk/godot/(addons|native)/`,
		`^sdk/c/warren\.h$`,
	}
	word := regexp.MustCompile(`\w+`)
	for i, sources := range columns {
		known := map[string]bool{}
		for _, text := range texts(t, sources) {
			for _, w := range word.FindAllString(text, -1) {
				known[w] = true
			}
		}
		for row := range strings.Lines(texts(t, page)[page]) {
			if !strings.HasPrefix(row, "|") {
				continue
			}
			code := strings.Join(codeSpan.FindAllString(strings.Split(row, "|")[i+1], -1), " ")
			for _, w := range word.FindAllString(code, -1) {
				if !known[w] && !known["warren_"+w] && !known["WARREN_"+w] {
					t.Errorf("%s is nowhere in %s", w, sources)
				}
			}
		}
	}
}

func TestTheManualIsShort(t *testing.T) {
	const limit = 40_000
	words := 0
	for _, page := range texts(t, `^docs/.*\.md$`) {
		words += len(strings.Fields(page))
	}
	if words > limit {
		t.Errorf("docs/ has %d words, and may have %d: say each thing once, and leave reference to doc comments", words, limit)
	}
}
