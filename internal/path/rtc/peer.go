//go:build !js

package rtc

import (
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/transport/v5/stdnet"
	"github.com/pion/webrtc/v4"
)

const (
	// maxMessage is what fits a data channel's 1,191 bytes unsplit, after SCTP's headers.
	maxMessage = 1156

	// window bounds the bytes that wait for a socket or for SCTP's ack, which allows a
	// channel 2.5 MB/s at a round trip of 100 ms. It is also the floor of SCTP's congestion
	// window: a link paces itself, and a second controller would only queue stale packets.
	window = 256 << 10
	// maxRTO is how soon SCTP gives up on a full window that was lost. It is
	// above a long round trip plus the 200 ms by which an ack may be delayed.
	maxRTO = 500 * time.Millisecond

	// consentEvery is the slowest that pion asks a browser whether it still listens.
	consentEvery = 2 * time.Second
	// outage is how long a silence a connection rides out. A channel fails after that plus
	// outageMargin, which covers waiting for a check on both sides of the silence.
	outage       = 30 * time.Second
	outageMargin = 2*consentEvery + time.Second

	// maxChecks of a pair of addresses take 3 s, by when the other end has
	// heard of ours through a slow server and opened its NAT.
	maxChecks = 15
)

func noLogs() logging.LoggerFactory {
	return &logging.DefaultLoggerFactory{Writer: io.Discard, DefaultLogLevel: logging.LogLevelDisabled}
}

// allowsIP is for pion, which also learns addresses from checks, and not only from signals.
func (r reach) allowsIP(ip net.IP) bool {
	addr, _ := netip.AddrFromSlice(ip)
	return r.allows(addr)
}

// newPeer returns a connection that has no media, no logs and no mDNS.
func newPeer(r reach, c *counts) (*webrtc.PeerConnection, error) {
	system, err := stdnet.NewNet()
	if err != nil {
		return nil, err
	}
	var s webrtc.SettingEngine
	s.SetNet(countedNet{system, c})
	s.LoggerFactory = noLogs()

	s.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	s.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})
	s.SetICETimeouts(outageMargin, outage, consentEvery)
	s.SetICEMaxBindingRequests(maxChecks)
	// Play is already under way through the relay, but the first path to work is nearly always the best.
	s.SetSrflxAcceptanceMinWait(0)
	s.SetPrflxAcceptanceMinWait(0)
	s.SetRemoteIPFilter(r.allowsIP)
	if r.loopback {
		s.SetIncludeLoopbackCandidate(true)
		s.SetIPFilter(net.IP.IsLoopback)
	}

	// ICE has proved the other end's address, so DTLS need not spend a round trip on it.
	s.SetDTLSInsecureSkipHelloVerify(true)

	s.DetachDataChannels()
	s.SetSCTPMaxMessageSize(maxMessage)
	s.SetSCTPMaxReceiveBufferSize(2 * window)
	s.SetSCTPMinCwnd(window)
	s.SetSCTPRTOMax(maxRTO)
	s.EnableSCTPZeroChecksum(true) // DTLS has checked every byte

	var config webrtc.Configuration
	for _, server := range r.servers {
		config.ICEServers = append(config.ICEServers,
			webrtc.ICEServer{URLs: []string{server.URL}, Username: server.Username, Credential: server.Credential})
	}
	return webrtc.NewAPI(
		webrtc.WithSettingEngine(s),
		webrtc.WithMediaEngine(&webrtc.MediaEngine{}),
		webrtc.WithInterceptorRegistry(&interceptor.Registry{}),
	).NewPeerConnection(config)
}
