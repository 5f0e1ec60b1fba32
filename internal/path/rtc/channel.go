//go:build !js

package rtc

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pion/webrtc/v4"
)

// runChannel connects to a browser. It answers the browser's offer, or makes one if that is nil.
func (c *conn) runChannel(ctx context.Context, r reach, offer []byte) (err error) {
	peer, err := newPeer(r, &c.counts)
	if err != nil {
		return err
	}
	var reader sync.WaitGroup
	defer func() {
		c.end(err) // before closing gives the reader a lesser reason
		c.outlet.Store(nil)
		_ = peer.GracefulClose()
		reader.Wait()
	}()

	data, err := peer.CreateDataChannel("warren", &webrtc.DataChannelInit{
		Negotiated: new(true), ID: new(uint16(0)), Ordered: new(false), MaxRetransmits: new(uint16(0)),
	})
	if err != nil {
		return err
	}
	opened := make(chan struct{})
	data.OnOpen(func() { close(opened) })
	reader.Go(func() {
		select {
		case <-opened:
			c.end(c.readChannel(data))
		case <-ctx.Done():
		}
	})
	peer.OnDataChannel(func(*webrtc.DataChannel) { c.end(errors.New("the other member opened a second channel")) })
	peer.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		if state == webrtc.PeerConnectionStateFailed || state == webrtc.PeerConnectionStateClosed {
			c.end(fmt.Errorf("the direct connection has %v", state))
		}
	})
	peer.OnICECandidate(func(found *webrtc.ICECandidate) {
		if found != nil {
			c.emitCandidate(found.ToJSON().Candidate)
		}
	})

	talk := negotiation{transcript: transcript{offer: offer == nil}, peer: peer, reach: r, emit: c.emit}
	if talk.offer {
		err = talk.describe(peer.CreateOffer(nil))
	} else {
		err = talk.receive(offer)
	}
	if err != nil {
		return err
	}
	return c.follow(ctx, talk.receive)
}

func (c *conn) readChannel(data *webrtc.DataChannel) error {
	raw, err := data.Detach()
	if err != nil {
		return err
	}
	c.open(outlet{
		write:  func(packet []byte) { _, _ = raw.Write(packet) }, // reading reports a channel that has ended
		queued: func() int { return int(data.BufferedAmount()) },
	})
	buf := make([]byte, maxMessage)
	for {
		n, text, err := raw.ReadDataChannel(buf)
		if err != nil {
			return fmt.Errorf("the direct connection has ended: %w", err)
		}
		if n > 0 && !text {
			c.handler.FromDirect(buf[:n])
		}
	}
}

// A negotiation trades one description each way, and then candidates. It is not safe for concurrent use.
type negotiation struct {
	transcript
	peer  *webrtc.PeerConnection
	reach reach
	emit  func(signal)
}

// describe sends this end's description before gathering starts, so that no candidate overtakes it.
func (n *negotiation) describe(d webrtc.SessionDescription, err error) error {
	if err != nil {
		return err
	}
	n.emit(signal{Description: &description{d.Type.String(), d.SDP}})
	return n.peer.SetLocalDescription(d)
}

func (n *negotiation) receive(msg []byte) error {
	d, candidates, err := n.readJSON(msg, n.reach)
	if err != nil {
		return err
	}
	if d != nil {
		if err := n.peer.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.NewSDPType(d.Type), SDP: d.SDP}); err != nil {
			return badSignal("%.100q", err)
		}
	}
	for _, c := range candidates {
		if err := n.peer.AddICECandidate(webrtc.ICECandidateInit{Candidate: c}); err != nil {
			return badSignal("%.100q", err)
		}
	}
	if d == nil || n.offer {
		return nil
	}
	return n.describe(n.peer.CreateAnswer(nil))
}
