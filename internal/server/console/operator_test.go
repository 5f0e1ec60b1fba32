package console_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/warren/warren/internal/lab/browser"
)

// An operator is someone at the console.
type operator struct {
	*browser.Page
	t *testing.T
}

var (
	desktop = chromedp.EmulateViewport(1440, 900)
	laptop  = chromedp.EmulateViewport(1024, 700)
	phone   = chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch)
)

func visit(t *testing.T, chromium *browser.Browser, screen chromedp.Action[chromedp.Void], url string) operator {
	o := operator{chromium.Open("about:blank"), t}
	o.Do(screen, chromedp.Navigate(url))
	return o
}

// leaves fails the test if the page has reported anything but requests that failed.
func (o operator) leaves() {
	o.Close()
	for _, text := range o.Errors() {
		if !strings.Contains(text, "Failed to load resource") {
			o.t.Errorf("the page reported: %s", text)
		}
	}
}

// sees ignores the marks that keep a name's direction from its neighbours.
func (o operator) sees(selector string, texts ...string) {
	o.t.Helper()
	for _, text := range texts {
		o.Wait(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.replace(/[\u2068\u2069]/g, "").includes(%q))`, selector, text))
	}
}

// reads is sees, for a text that must be whole, on the screen and under nothing.
func (o operator) reads(selector, text string) {
	o.t.Helper()
	o.sees(selector, text)
	o.Wait(fmt.Sprintf(`(e => {
		const box = e.getBoundingClientRect();
		return box.top >= 0 && box.left >= 0 && box.bottom <= innerHeight && box.right <= innerWidth && e.scrollWidth <= e.clientWidth &&
			(getComputedStyle(e).pointerEvents === "none" || e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)));
	})(document.querySelector(%q))`, selector))
}

func (o operator) lists(rooms ...string) {
	o.t.Helper()
	o.Wait(fmt.Sprintf(`[...document.querySelectorAll("#rooms a > .name")].map(e => e.textContent).join() === %q`, strings.Join(rooms, ",")))
}

func (o operator) clicks(selector string) { o.Do(chromedp.Click(chromedp.CSS(selector))) }

func (o operator) types(keys string) { o.Do(chromedp.KeyEvent(keys)) }

func (o operator) chooses(selector, value string) {
	o.Eval(fmt.Sprintf(`Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event("input"))`, selector, value), nil)
}

// finds scrolls up or down to an element, and returns its middle.
func (o operator) finds(selector string) (x, y float64) {
	o.t.Helper()
	o.sees(selector, "")
	var at [2]float64
	o.Eval(fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})([...document.querySelectorAll(%q)].find(e => e.checkVisibility()))`, selector), &at)
	return at[0], at[1]
}

func (o operator) pointsAt(selector string) {
	x, y := o.finds(selector)
	o.Do(chromedp.MouseEvent("mouseMoved", x, y))
}

func (o operator) touches(what input.DispatchTouchEventType, fingers ...*input.TouchPoint) {
	o.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: what, TouchPoints: append([]*input.TouchPoint{}, fingers...)})
		return err
	}))
}

// taps is a click, since on a busy machine a touch may last long enough to count as a long press.
func (o operator) taps(selector string) { o.Do(chromedp.MouseClickXY(o.finds(selector))) }

// pinches spreads two fingers from the middle of an element.
func (o operator) pinches(selector string) {
	x, y := o.finds(selector)
	apart := func(d float64) []*input.TouchPoint {
		return []*input.TouchPoint{{X: x - d, Y: y, ID: new(1.0)}, {X: x + d, Y: y, ID: new(2.0)}}
	}
	o.touches("touchStart", apart(30)...)
	o.touches("touchMove", apart(60)...)
	o.touches("touchMove", apart(90)...)
	o.touches("touchEnd")
}
