package client

import (
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// A direct is a path.Direct and its handler. Once it is not the pump's, what comes from it is ignored.
type direct struct {
	path.Direct
	pump *pump
	to   wire.MemberID
}

func (d *direct) current() bool { return d.pump.directs[d.to] == d }

// directHandler is a direct as its connection sees it.
type directHandler direct

func (h *directHandler) Signal(msg []byte) {
	now := h.pump.lock()
	if (*direct)(h).current() {
		h.pump.member.DirectSignal(h.to, msg)
	}
	h.pump.finish(now)
}

func (h *directHandler) Opened() {
	now := h.pump.lock()
	if (*direct)(h).current() {
		h.pump.member.DirectOpened(now, h.to)
	}
	h.pump.finish(now)
}

func (h *directHandler) FromDirect(packet []byte) {
	h.pump.arrive(hop{direct: (*direct)(h), datagram: true, data: packet})
}

func (h *directHandler) Broken(error) {
	now := h.pump.lock()
	if (*direct)(h).current() {
		h.pump.member.DirectBroken(now, h.to)
	}
	h.pump.finish(now)
}

// directs is a pump as its member sees it. Its methods run under the lock.
type directs pump

func (ds *directs) Dial(to wire.MemberID, offer bool, serverURL string, iceServers []string) {
	d := &direct{pump: (*pump)(ds), to: to}
	ds.directs[to] = d
	o := path.DirectOptions{Offer: offer, ServerURL: serverURL, ICEServers: iceServers}
	if ds.conn != nil {
		o.UDP = path.UDPOf(ds.conn.Conn)
	}
	d.Direct = ds.env.DialDirect(o, (*directHandler)(d))
}

func (ds *directs) Signal(to wire.MemberID, msg []byte) { ds.directs[to].Signal(msg) }

func (ds *directs) Send(to wire.MemberID, packet []byte) {
	(*pump)(ds).offer(ds.env.Clock.Now(), hop{direct: ds.directs[to], out: true, datagram: true, data: packet})
}

func (ds *directs) Traffic(to wire.MemberID) route.Stats {
	return route.Stats(ds.directs[to].Traffic())
}

func (ds *directs) HangUp(to wire.MemberID) {
	ds.directs[to].Close()
	delete(ds.directs, to)
}
