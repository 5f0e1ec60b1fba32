package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatIsLinkedIsListedAndNothingElse(t *testing.T) {
	for _, c := range []struct {
		pkg, platform string
		cgo           bool
		want, not     []string
	}{
		{"sdk/c", "windows/amd64", true, []string{"Go: LICENSE", "pion/webrtc", "The Pion community", "Lockless Inc.", "Zope", "Zig contributors"}, []string{"sqlite", "ebiten"}},
		{"cmd/warren", "linux/arm64", false, []string{"modernc.org/sqlite", "prometheus/client_golang", ": NOTICE"}, []string{"mingw-w64's", "ebiten", "chromedp"}},
		{"sdk/js/wasm/whole", "js/wasm", false, []string{"The Go Authors"}, []string{"pion"}},
	} {
		found := notices{}
		if err := found.addLinked("../../../"+c.pkg, c.platform, c.cgo); err != nil {
			t.Fatal(err)
		}
		text := string(found.text())
		for _, words := range c.want {
			if !strings.Contains(text, words) {
				t.Errorf("the licences of %s lack %q", c.pkg, words)
			}
		}
		for title := range found {
			for _, words := range c.not {
				if strings.Contains(title, words) {
					t.Errorf("%s does not link %s", c.pkg, title)
				}
			}
		}
	}
}

func TestAModuleWithNoLicenceIsRefused(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "license.go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := (notices{}).addPackage("example.com/bare", root, root); err == nil || !strings.Contains(err.Error(), "example.com/bare has no licence") {
		t.Errorf("got %v, want a refusal that names the module", err)
	}
}
