package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// pollEvery is short against a page's frame, and long enough to leave it the processor.
const pollEvery = 20 * time.Millisecond

// A Page is a tab in a window of its own, so it is visible. Its methods end the test if they fail.
type Page struct {
	t   testing.TB
	ctx context.Context
	// Close closes the tab. The end of the test does too.
	Close func()
	// evaluate returns the value of a script as JSON.
	evaluate func(script string) []byte

	mu      sync.Mutex
	console []string
	errors  []string
}

// Open loads a URL in a new page. An uncaught exception or an error in its console
// fails the test unless Errors takes it, and a failed test logs the whole console.
func (b *Browser) Open(url string) *Page {
	b.t.Helper()
	ctx, closeTab := chromedp.NewContext(b.ctx)
	p := &Page{t: b.t, ctx: ctx, Close: closeTab}
	p.evaluate = func(script string) []byte {
		p.t.Helper()
		return run(p, script, chromedp.Evaluate[[]byte](script, chromedp.EvalAwaitPromise))
	}
	messages := chromedp.Console(ctx)
	var listener sync.WaitGroup
	listener.Go(func() {
		for m, err := range messages {
			if err == nil {
				p.note(m)
			}
		}
	})
	b.t.Cleanup(func() {
		closeTab()
		listener.Wait()
		for _, text := range p.Errors() {
			b.t.Errorf("page %s: %s", url, text)
		}
		if b.t.Failed() {
			for _, line := range p.console {
				b.t.Logf("console of %s: %s", url, line)
			}
		}
	})
	p.Do(chromedp.Navigate(url))
	return p
}

func (p *Page) note(m chromedp.ConsoleMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.console = append(p.console, m.String())
	if m.IsException() || m.Type == chromedp.ConsoleError {
		p.errors = append(p.errors, m.Text)
	}
}

// Errors takes the exceptions and console errors since it was last called.
func (p *Page) Errors() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.errors
	p.errors = nil
	return taken
}

// Do runs any of chromedp's actions.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, "driving the page", chromedp.Steps(actions...))
}

func run[T any](p *Page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatalf("%s: %v", what, err)
	}
	return result
}

// Reload loads the page again.
func (p *Page) Reload() {
	p.t.Helper()
	p.Do(chromedp.Reload())
}

// Eval runs a script, awaits its value if that is a promise, and decodes the value
// as JSON into result, which may be nil.
func (p *Page) Eval(script string, result any) {
	p.t.Helper()
	value := p.evaluate(script)
	if result == nil {
		return
	}
	if err := json.Unmarshal(value, result); err != nil {
		p.t.Fatalf("%s is %q: %v", script, value, err)
	}
}

// Wait returns once an expression is truthy. It uses none of the page's timers.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for start := time.Now(); time.Since(start) < patience; <-poll.C {
		var holds bool
		if p.Eval("(async () => Boolean(await ("+expression+")))()", &holds); holds {
			return
		}
	}
	p.t.Fatalf("not true after %v: %s", patience, expression)
}

// Key presses or releases a key, named by its code, such as "KeyW" or "ArrowLeft".
func (p *Page) Key(code string, down bool) {
	p.t.Helper()
	event := input.DispatchKeyEventParams{Type: "keyUp", Code: code}
	if down {
		event.Type = "rawKeyDown"
	}
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.DispatchKeyEvent, event)
		return err
	}))
}

// Screenshot returns what the page shows, and writes it as a PNG file unless the name is empty.
func (p *Page) Screenshot(file string) image.Image {
	p.t.Helper()
	data := run(p, "taking a screenshot", chromedp.CaptureScreenshot())
	picture, err := png.Decode(bytes.NewReader(data))
	if err == nil && file != "" {
		err = os.WriteFile(file, data, 0o644)
	}
	if err != nil {
		p.t.Fatal(err)
	}
	return picture
}
