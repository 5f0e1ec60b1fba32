package browser

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// patience bounds every wait. Only a failing test comes near it.
const patience = 60 * time.Second

// A Browser is a Chromium process with a new profile.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// For returns the same browser, for a subtest of the test that started it.
func (b *Browser) For(t testing.TB) *Browser { return &Browser{t, b.ctx} }

// Start calls Need, and starts a browser that ends with the test. It draws WebGL
// in software. Flags are further ones of Chromium's, as "name" or "name=value".
func Start(t testing.TB, flags ...string) *Browser {
	t.Helper()
	Need(t)
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath("chromium"), chromedp.WindowSize(1280, 720), chromedp.StartTimeout(patience))
	for _, flag := range append([]string{
		"use-angle=swiftshader", "enable-unsafe-swiftshader", "disable-component-update", "disable-quic", "no-proxy-server", "mute-audio",
	}, flags...) {
		if name, value, valued := strings.Cut(flag, "="); valued {
			options = append(options, chromedp.Flag(name, value))
		} else {
			options = append(options, chromedp.Flag(name, true))
		}
	}
	process, end := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(end)
	ctx, closeFirstTab := chromedp.NewContext(process)
	t.Cleanup(closeFirstTab)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	return &Browser{t, ctx}
}
