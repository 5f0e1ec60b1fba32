package rtc

import (
	"context"
	"strings"
	"syscall/js"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/script"
)

// Dialer returns the way to make direct connections, or nil where there is no
// RTCPeerConnection, as in Node.js or a worker.
//
// A connection calls Broken once, unless it is closed first.
func Dialer() path.DirectDialer {
	if !peerClass().Truthy() {
		return nil
	}
	return dial
}

// A conn is one attempt to reach another member. Signal has one caller at a time.
type conn struct {
	peer
	transcript
	reach reach
}

func dial(o path.DirectOptions, h path.DirectHandler) path.Direct {
	r, err := reachOf(context.Background(), o)
	c := &conn{peer: peer{handler: h}, transcript: transcript{offer: o.Offer}, reach: r}
	if err != nil {
		c.fail(err)
	} else if c.start(r) {
		c.onCandidate(func(found string) { c.emit(object{"candidate": object{"candidate": found, "sdpMLineIndex": 0}}) })
		if o.Offer {
			c.describe()
		}
	}
	return c
}

// describe sends this end's offer or answer. The browser finds no candidate before that.
func (c *conn) describe() {
	c.ask(func() { c.emit(object{"description": c.conn.Get("localDescription")}) }, "setLocalDescription")
}

func (c *conn) emit(s object) {
	c.handler.Signal([]byte(js.Global().Get("JSON").Call("stringify", s).String()))
}

// Signal implements path.Direct.
func (c *conn) Signal(msg []byte) {
	if isGreeting(msg) && !c.offer && c.signals == 0 {
		c.signals++
		go c.handler.Signal([]byte(keylessGreeting)) // nothing else is sent until the offer that this asks for
	} else if err := c.take(msg); err != nil {
		c.fail(err)
	}
}

func (c *conn) take(msg []byte) error {
	s, err := parseSignal(msg)
	if err != nil || !c.channel.Truthy() {
		return err
	}
	d, candidates, err := c.read(s, func(candidate string) bool { return c.reach.usable(candidate) || hidden(candidate) })
	if err != nil {
		return err
	}
	if d != nil {
		c.ask(nil, "setRemoteDescription", object{"type": d.Type, "sdp": d.SDP})
		if !c.offer {
			c.describe()
		}
	}
	for _, candidate := range candidates {
		c.try(candidate)
		// On one machine the port is enough, and a firewall or VPN may keep mDNS from working.
		if c.reach.loopback && hidden(candidate) {
			c.try(strings.Replace(candidate, " "+hostOf(candidate)+" ", " 127.0.0.1 ", 1))
		}
	}
	return nil
}

// hidden reports whether a candidate has an mDNS name in place of its address, as a browser's own do.
func hidden(candidate string) bool { return strings.HasSuffix(hostOf(candidate), ".local") }

// parseSignal uses the browser's JSON, since decoding with Go's would weigh on every page.
func parseSignal(msg []byte) (s signal, err error) {
	if err := checkSize(msg); err != nil {
		return s, err
	}
	var parsed js.Value
	if err := script.Try(func() { parsed = js.Global().Get("JSON").Call("parse", string(msg)) }); err != nil {
		return s, badSignal("%.100q", err)
	}
	if d := field(parsed, "description"); d.Truthy() {
		s.Description = &description{field(d, "type").String(), field(d, "sdp").String()}
	}
	if c := field(parsed, "candidate"); c.Truthy() {
		s.Candidate = &candidate{Candidate: field(c, "candidate").String()}
	}
	return s, nil
}

// field is undefined for anything but an object, where Get would panic.
func field(v js.Value, name string) js.Value {
	if v.Type() != js.TypeObject {
		return js.Undefined()
	}
	return v.Get(name)
}
