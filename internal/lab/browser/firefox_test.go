package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/warren/warren/internal/lab/need"
)

// firefoxPrefs turn off mDNS, and undo a change that Firefox makes when it is driven: players have the delay.
const firefoxPrefs = `user_pref("media.peerconnection.ice.obfuscate_host_addresses", false);
user_pref("network.websocket.delay-failed-reconnects", true);
`

// A firefox is a Firefox process with a new profile, driven by WebDriver BiDi.
type firefox struct {
	mu   sync.Mutex // held from a command to its answer
	conn *websocket.Conn
}

// startFirefox starts a browser that ends with the test, and has hosts as its /etc/hosts.
func startFirefox(t *testing.T, hosts string) *firefox {
	t.Helper()
	Need(t)
	need.Programs(t, "firefox-esr")
	profile, err := os.MkdirTemp(os.Getenv(scratchVariable), "firefox-")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPrefs), 0o600))
	must(t, os.WriteFile(filepath.Join(profile, "hosts"), []byte("127.0.0.1 localhost\n"+hosts), 0o600))

	// Firefox is the first process of a namespace, so its helpers end with it.
	cmd := exec.Command("setpriv", "--pdeathsig", "KILL", "unshare", "--mount", "--pid", "--mount-proc", "--kill-child", "sh", "-c",
		`mount --bind "$HOME/hosts" /etc/hosts && exec firefox-esr --headless --profile "$HOME" --remote-debugging-port 0`)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + profile}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGKILL)
		_ = cmd.Wait()
	})

	var listening struct {
		Port int `json:"ws_port"`
	}
	for start, poll := time.Now(), time.Tick(pollEvery); listening.Port == 0; <-poll {
		text, err := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		if json.Unmarshal(text, &listening) != nil && time.Since(start) > patience {
			t.Fatalf("Firefox has not started: %q, %v", text, err)
		}
	}
	f := new(firefox)
	f.conn, _, err = websocket.Dial(t.Context(), fmt.Sprintf("ws://127.0.0.1:%d/session", listening.Port), nil)
	must(t, err)
	t.Cleanup(func() { _ = f.conn.CloseNow() })
	f.call(t, "session.new", object{"capabilities": object{}})
	return f
}

type object = map[string]any

// A bidiResult has those fields of all commands' results that the tests read.
type bidiResult struct {
	Context          string
	Result           struct{ Value string }
	ExceptionDetails struct{ Text string }
}

// call runs a command. No events are asked for, so the next message is its answer.
func (f *firefox) call(t *testing.T, method string, params object) bidiResult {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var answer struct {
		Message string
		Result  bidiResult
	}
	must(t, wsjson.Write(ctx, f.conn, object{"id": 1, "method": method, "params": params}))
	must(t, wsjson.Read(ctx, f.conn, &answer))
	if fault := answer.Message + answer.Result.ExceptionDetails.Text; fault != "" {
		t.Fatalf("%s %v: %s", method, params, fault)
	}
	return answer.Result
}

// open returns a page that has joined, in a window of its own. Of a Page's methods it has only Eval and Wait.
func (f *firefox) open(t *testing.T, url string) pageGuest {
	t.Helper()
	window := f.call(t, "browsingContext.create", object{"type": "window"}).Context
	t.Cleanup(func() { f.call(t, "browsingContext.close", object{"context": window}) })
	f.call(t, "browsingContext.navigate", object{"context": window, "url": url, "wait": "complete"})
	g := pageGuest{&Page{t: t, evaluate: func(expression string) []byte {
		return []byte(f.call(t, "script.evaluate", object{
			"expression": "(async () => JSON.stringify(await (" + expression + ")))()",
			"target":     object{"context": window}, "awaitPromise": true,
		}).Result.Value)
	}}}
	g.awaitSeat()
	return g
}
