//go:build !js

package rtc

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"

	"github.com/pion/ice/v4"
	"github.com/pion/webrtc/v4"

	"github.com/warren/warren/internal/wire"
)

const (
	// maxCandidates of the other end's are tried, which bounds the checks that it
	// can have this end send. A machine with several networks has about a dozen.
	maxCandidates = 32
	// maxSignals leaves room for a browser's TCP and mDNS candidates, which are ignored.
	maxSignals = 128
)

var errTooManySignals = badSignal("it is one of more than %d", maxSignals)

func badSignal(format string, args ...any) error {
	return fmt.Errorf("%w signal from the other member: %s", wire.ErrMalformed, fmt.Sprintf(format, args...))
}

// A signal has exactly one of its fields.
type signal struct {
	Description *description `json:"description,omitempty"`
	Candidate   *candidate   `json:"candidate,omitempty"`
}

type description struct {
	Type string `json:"type"`
	SDP  string `json:"sdp"`
}

type candidate struct {
	Candidate string `json:"candidate"`
	// Line is always 0, but a browser refuses a candidate without it.
	Line int `json:"sdpMLineIndex"`
}

// A negotiation trades one description each way, and then candidates. What it
// receives was written by another player. It is not safe for concurrent use.
type negotiation struct {
	peer  *webrtc.PeerConnection
	reach reach
	offer bool
	send  func(msg []byte)

	described           bool // the other end's description has come
	signals, candidates int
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
	if n.signals++; n.signals > maxSignals {
		return errTooManySignals
	}
	var s signal
	switch err := json.Unmarshal(msg, &s); {
	case err != nil:
		return badSignal("%.100q", err)
	case (s.Description == nil) == (s.Candidate == nil):
		return badSignal("it must hold either a description or a candidate")
	case s.Description != nil:
		return n.receiveDescription(*s.Description)
	case !n.described:
		return badSignal("a candidate came before the description")
	}
	return n.receiveCandidate(s.Candidate.Candidate)
}

func (n *negotiation) receiveDescription(d description) error {
	want := webrtc.SDPTypeOffer
	if n.offer {
		want = webrtc.SDPTypeAnswer
	}
	switch {
	case n.described:
		return badSignal("it is a second description")
	case d.Type != want.String():
		return badSignal("its type is %.20q, where an %v is due", d.Type, want)
	}
	n.described = true
	bare, candidates, err := splitDescription(d.SDP)
	if err != nil {
		return err
	}
	if err := n.peer.SetRemoteDescription(webrtc.SessionDescription{Type: want, SDP: bare}); err != nil {
		return badSignal("%.100q", err)
	}
	for _, c := range candidates {
		if err := n.receiveCandidate(c); err != nil {
			return err
		}
	}
	if n.offer {
		return nil
	}
	return n.describe(n.peer.CreateAnswer(nil))
}

// splitDescription takes out the candidates, so that they are judged as trickled ones are.
func splitDescription(text string) (bare string, candidates []string, err error) {
	session, err := (&webrtc.SessionDescription{SDP: text}).Unmarshal()
	if err != nil {
		return "", nil, badSignal("%.100q", err)
	}
	if len(session.MediaDescriptions) != 1 || session.MediaDescriptions[0].MediaName.Media != "application" {
		return "", nil, badSignal("it must describe a data channel and nothing else")
	}
	media := session.MediaDescriptions[0]
	all := media.Attributes
	media.Attributes = nil
	for _, a := range all {
		if a.IsICECandidate() {
			candidates = append(candidates, a.Value)
		} else {
			media.Attributes = append(media.Attributes, a)
		}
	}
	rest, err := session.Marshal()
	return string(rest), candidates, err
}

func (n *negotiation) receiveCandidate(text string) error {
	if n.candidates == maxCandidates || !n.reach.usable(text) {
		return nil
	}
	n.candidates++
	if err := n.peer.AddICECandidate(webrtc.ICECandidateInit{Candidate: text}); err != nil {
		return badSignal("%.100q", err)
	}
	return nil
}

// usable reports whether a candidate is a UDP address within reach. Others are
// no fault: browsers offer TCP, mDNS names, and an empty one to end the list.
func (r reach) usable(text string) bool {
	c, err := ice.UnmarshalCandidate(strings.TrimPrefix(text, "candidate:"))
	if err != nil || !c.NetworkType().IsUDP() || c.Port() == 0 {
		return false
	}
	ip, err := netip.ParseAddr(c.Address())
	return err == nil && r.allows(ip)
}
