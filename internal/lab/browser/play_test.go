package browser

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/browser/testdata/player"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/server"
)

// places are a developer's machine, and a server on a network.
var places = map[string]server.Config{"loopback": {Open: true}, "network": {Listen: Address + ":0", Open: true}}

func TestPagesAndANativeMemberShareAMeshDirectly(t *testing.T) {
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			tb := newTable(t, warren.Mesh, place)
			ada, bo := tb.open(""), tb.open("")
			until(t, "all are connected directly", directTo(2), ada, bo, tb.native)
			exchange(t, 10, ada, bo, tb.native)

			// The one who joins later makes the offer, so this has a page answer a native member.
			cy := tb.join()
			until(t, "a newcomer is too", directTo(3), ada, bo, cy)

			port := tb.url[strings.LastIndexByte(tb.url, ':')+1:]
			heal := block(t, "th dport "+port)
			defer heal()
			ada.Do("become", 99)
			until(t, "play goes on without the server", sees(ada.View().Me, 99), bo, cy, tb.native)
		})
	}
}

func TestPagesOnOneMachineNeedNoMulticast(t *testing.T) {
	tb := newTable(t, warren.Mesh, server.Config{})
	block(t, "udp dport 5353")
	until(t, "all are connected directly", directTo(2), tb.open(""), tb.open(""))
}

func TestPagesInAHubMoveToDataChannels(t *testing.T) {
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			tb := newTable(t, warren.Hub, place, "host-resolver-rules=MAP play.test* "+Address)
			ada := tb.open("")
			tb.url = strings.NewReplacer("127.0.0.1", "localhost", Address, "play.test").Replace(tb.url)
			bo := tb.open("")
			until(t, "the pages are on data channels", onPath("webrtc"), ada, bo)
			until(t, "the native member is on UDP", onPath("udp"), tb.native)
			heal := block(t, "meta l4proto tcp")
			defer heal()
			exchange(t, 10, ada, bo, tb.native)
		})
	}
}

func TestAPageFallsBackToItsWebSocketAndRecovers(t *testing.T) {
	tb := newTable(t, warren.Hub, server.Config{})
	ada := tb.open("")
	until(t, "ada is on a data channel", onPath("webrtc"), ada)
	ada.Eval(countConnections, nil)

	heal := block(t, "meta l4proto udp")
	exchange(t, 10, ada, tb.native)
	until(t, "ada is on the WebSocket", onPath("websocket"), ada)
	ada.Wait("connections.length > 0") // she has given up the first
	heal()
	until(t, "ada is on a data channel again", onPath("webrtc"), ada)
	exchange(t, 20, ada, tb.native)

	ada.Eval("leave()", nil)
	ada.Wait(allClosed)
}

// countConnections collects the RTCPeerConnections that a page makes from now on.
const countConnections = `globalThis.connections = [];
RTCPeerConnection.prototype.createDataChannel = new Proxy(RTCPeerConnection.prototype.createDataChannel, {
	apply: (f, c, args) => (connections.push(c), f.apply(c, args)),
}); 0`

// allClosed holds once those are closed, and call back into Go no more.
const allClosed = `connections.every(c => c.signalingState === "closed" && !c.onconnectionstatechange)`

func TestARelayOnlyPageMakesNoConnection(t *testing.T) {
	tb := newTable(t, warren.Mesh, server.Config{})
	ada := tb.open("&relay=1")
	ada.Eval(countConnections, nil)
	bo := tb.open("")
	until(t, "the others are connected", directTo(1), bo, tb.native)
	exchange(t, 10, ada, bo, tb.native)
	var made int
	if ada.Eval("connections.length", &made); made > 0 || len(ada.View().Direct) > 0 {
		t.Errorf("ada made %d connections, and sees %+v", made, ada.View())
	}
}

func TestAReloadReturnsToTheSameGoblin(t *testing.T) {
	for name, mode := range shapes {
		t.Run(name, func(t *testing.T) {
			tb := newTable(t, mode, server.Config{})
			ada := tb.open("")
			id := ada.View().Me
			exchange(t, 10, ada, tb.native)

			ada.Reload()
			ada.awaitSeat()
			until(t, "ada has her goblin, off the WebSocket", func(v player.View) bool {
				return v.Me == id && v.Goblins[id].HP == 10 && len(v.Goblins) == 2 && (v.Path == "webrtc" || len(v.Direct) == 1)
			}, ada)
			exchange(t, 20, ada, tb.native)
		})
	}
}

func TestAPageFromElsewhereNeedsItsOriginNamed(t *testing.T) {
	tb := newTable(t, warren.Hub, server.Config{Open: true, Origins: []string{"http://*.friends.test:8080"}})
	site, err := url.Parse(tb.site)
	must(t, err)
	b := Start(t, "host-resolver-rules=MAP *.test "+site.Host)
	query := ":8080/?server=" + url.QueryEscape(tb.url)
	pageGuest{b.Open("http://ada.friends.test" + query)}.awaitSeat()

	stranger := pageGuest{b.Open("http://strangers.test" + query)}
	if refusal := stranger.refusal(); !strings.Contains(refusal, "--origin") {
		t.Errorf("the page was told %q, want a word about --origin", refusal)
	}
	if console := stranger.Errors(); len(console) != 1 || !strings.Contains(console[0], "403") {
		t.Errorf("its console has %q, want the status", console)
	}
}

func TestABadSignalBreaksOnlyItsAttempt(t *testing.T) {
	page := Start(t).Open(Serve(t, Build(t, "./testdata/signals")))
	page.Wait("globalThis.attempt")
	page.Eval(countConnections, nil)
	const hollow = `{"description":{"type":"offer","sdp":"m=application x"}}`
	for _, c := range []struct{ want, first, second string }{
		{"SyntaxError", "hello", "again"},
		{"either", "null", "7"},
		{"either", "[]", `"text"`},
		{"the limit is", strings.Repeat(" ", path.MaxSignal+1), ""},
		{"before the description", `{"candidate":true}`, hollow},
		{"an offer is due", `{"description":{"type":{},"sdp":null}}`, ""},
		{"nothing else", `{"description":{"type":"offer","sdp":5}}`, ""},
		{"second description", hollow, hollow},
		{"OperationError", hollow, `{"candidate":{}}`},
	} {
		page.Eval(fmt.Sprintf("attempt(%q, %q)", c.first, c.second), nil)
		page.Wait("globalThis.broken")
		var got string
		if page.Eval("broken", &got); !strings.Contains(got, c.want) {
			t.Errorf("%.60q: %s; want an error that mentions %q", c.first, got, c.want)
		}
	}
	page.Wait(allClosed)
}

func TestNodePlaysThroughTheRelay(t *testing.T) {
	tb := newTable(t, warren.Mesh, server.Config{})
	need.Programs(t, "node")
	tb.native.Do("become", 7)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	// The flag is needed only before Node.js 22.
	out, err := exec.CommandContext(ctx, "node", "--experimental-websocket", "testdata/node.mjs", Build(t, "./testdata/page"), tb.url).CombinedOutput()
	if err != nil {
		t.Fatalf("node: %v\n%s", err, out)
	}
	until(t, "its shout has come", func(v player.View) bool { return slices.Equal(v.Heard, []int{5000}) }, tb.native)
}

// block drops the namespace's packets that match an nftables expression, until heal or the test's end.
func block(t *testing.T, match string) (heal func()) {
	t.Helper()
	nft(t, "add table inet block; add chain inet block in { type filter hook input priority 0; }; add rule inet block in "+match+" drop")
	heal = func() { nft(t, "flush table inet block") }
	t.Cleanup(heal)
	return heal
}

func nft(t *testing.T, rules string) {
	t.Helper()
	need.Programs(t, "nft")
	Need(t) // outside the namespace, the rules would be the machine's
	if out, err := exec.Command("nft", rules).CombinedOutput(); err != nil {
		t.Fatalf("nft %q: %v: %s", rules, err, out)
	}
}
