package browser

import (
	"context"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// Hide minimises the page's window, so that Chromium itself calls the page hidden and gives it no frames.
func (p *Page) Hide() (show func()) {
	p.t.Helper()
	p.setWindow("minimized", "hidden")
	return func() { p.setWindow("normal", "visible") }
}

// Freeze hides the page and stops all its scripts, as a phone does to a tab in the background.
func (p *Page) Freeze() (thaw func()) {
	p.t.Helper()
	show := p.Hide()
	p.setLifecycle("frozen")
	return func() {
		p.setLifecycle("active")
		show()
	}
}

func (p *Page) setWindow(state browser.WindowState, visibility string) {
	p.t.Helper()
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		window, err := chromedp.Call(ctx, browser.GetWindowForTarget, browser.GetWindowForTargetParams{})
		if err == nil {
			_, err = chromedp.Call(ctx, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &browser.Bounds{WindowState: state}})
		}
		return err
	}))
	p.Wait(`document.visibilityState == "` + visibility + `"`)
}

func (p *Page) setLifecycle(state page.SetWebLifecycleStateState) {
	p.t.Helper()
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: state})
		return err
	}))
}
