package js_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/warren/warren/internal/lab/browser"
)

func TestACoreThatCannotBeLoadedSaysWhy(t *testing.T) {
	browser.Need(t)
	needPackage(t)
	core, err := os.ReadFile("dist/warren.wasm")
	if err != nil {
		t.Fatal(err)
	}
	const page = `<!doctype html><link rel="icon" href="data:,"><script src="/warren.js"></script>`
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("dist")))
	mux.HandleFunc("/page", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", r.FormValue("policy"))
		_, _ = w.Write([]byte(page))
	})
	serve := func(path, mime string, body []byte) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mime)
			_, _ = w.Write(body)
		})
	}
	serve("/untyped.wasm", "text/plain", core)
	serve("/page.wasm", "application/wasm", []byte(page))
	serve("/packed.wasm", "application/wasm", []byte("\x1f\x8b\x08\x00"))
	serve("/cut.wasm", "application/wasm", core[:1000])
	serve("/other.wasm", "application/wasm", core[:8])
	site := httptest.NewServer(mux)
	defer site.Close()

	const join, plays = `Warren.join(Warren.offline, new Warren.Game("g"))`, "it plays"
	type attempt struct{ script, want string }
	b := browser.Start(t)
	// A failure leaves the page free to try again, so each page's attempts end with the one that may work.
	try := func(policy string, attempts ...attempt) {
		p := b.Open(site.URL + "/page?policy=" + url.QueryEscape(policy))
		defer p.Close()
		for _, a := range attempts {
			var got string
			// The debugger's own scripts are exempt from the policy until they yield.
			p.Eval(fmt.Sprintf(`new Promise((go) => setTimeout(go)).then(() => %s).then(() => %q, String)`, a.script, plays), &got)
			if !strings.Contains(got, a.want) {
				t.Errorf("with policy %q, %s gives %q, want %q", policy, a.script, got, a.want)
			}
		}
		p.Errors() // the browser's own words for the same failures
	}
	try("script-src 'self'",
		attempt{join, "add 'wasm-unsafe-eval' to script-src"},
		attempt{`(delete globalThis.WebAssembly, Warren.load())`, "has no WebAssembly"},
	)
	try("script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'",
		attempt{`Warren.load("data:,")`, "connect-src"},
		attempt{`Warren.load("/missing.wasm")`, "/missing.wasm answers 404; serve the package's dist/warren.wasm there"},
		attempt{`Warren.load("/page")`, "/page is a web page"},
		attempt{`Warren.load("/page.wasm")`, "/page.wasm is a web page"},
		attempt{`Warren.load("/packed.wasm")`, "Content-Encoding"},
		attempt{`Warren.load("/cut.wasm")`, "/cut.wasm is damaged"},
		attempt{`Warren.load("/other.wasm")`, "not this package's warren.wasm"},
		attempt{`Warren.load("/untyped.wasm").then(() => ` + join + `)`, plays},
	)
}
