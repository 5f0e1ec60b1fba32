//go:build !js

package rtc

import (
	"encoding/json"

	"github.com/pion/webrtc/v4"
)

// A negotiation trades one description each way, and then candidates. It is not safe for concurrent use.
type negotiation struct {
	transcript
	peer  *webrtc.PeerConnection
	reach reach
	send  func(msg []byte)
}

func (n *negotiation) start() error {
	sent := 0
	n.peer.OnICECandidate(func(c *webrtc.ICECandidate) {
		if sent++; c != nil && sent < maxSignals {
			n.emit(signal{Candidate: &candidate{Candidate: c.ToJSON().Candidate}})
		}
	})
	if !n.offer {
		return nil
	}
	return n.describe(n.peer.CreateOffer(nil))
}

// describe sends this end's description before gathering starts, so that no candidate overtakes it.
func (n *negotiation) describe(d webrtc.SessionDescription, err error) error {
	if err != nil {
		return err
	}
	n.emit(signal{Description: &description{d.Type.String(), d.SDP}})
	return n.peer.SetLocalDescription(d)
}

func (n *negotiation) emit(s signal) {
	msg, _ := json.Marshal(s) // strings and a number cannot fail
	n.send(msg)
}

func (n *negotiation) receive(msg []byte) error {
	var s signal
	if err := json.Unmarshal(msg, &s); err != nil {
		return badSignal("%.100q", err)
	}
	d, candidates, err := n.read(s, n.reach.usable)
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
