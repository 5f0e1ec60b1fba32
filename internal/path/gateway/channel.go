package gateway

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/dtls/v3/pkg/crypto/selfsign"
	"github.com/pion/logging"
	"github.com/pion/sctp"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A DTLS datagram begins with a byte in this range.
const firstDTLS, lastDTLS = 20, 63

const (
	// openTime is longer than a browser waits for its handshakes.
	openTime = 10 * time.Second
	// window bounds the bytes that SCTP has not seen acknowledged, which allows
	// 1.3 MB/s at a round trip of 100 ms. It is also the floor of SCTP's congestion
	// window: a link paces itself, and a second controller would only queue stale packets.
	window = 128 << 10
	// maxRTO, in milliseconds, is how soon SCTP gives up on a full window that was lost.
	maxRTO = 500
	// mtu4 carries a link's fullest packet unsplit, under a short seal and SCTP's
	// headers, in 1,261 bytes of IPv4. Over IPv6 that would be one more than the
	// 1,280 that every path carries, so there mtu6 splits it.
	mtu4 = 2 + wire.MaxPacket + 16 + 28
	mtu6 = 1191
)

// answerFormat needs nothing from the browser's offer, which is therefore not sent.
const answerFormat = `v=0
o=- 0 0 IN IP4 0.0.0.0
s=-
t=0 0
a=ice-lite
a=group:BUNDLE 0
m=application 9 UDP/DTLS/SCTP webrtc-datachannel
c=IN IP4 0.0.0.0
a=mid:0
a=ice-ufrag:%s
a=ice-pwd:%s
a=fingerprint:sha-256 %s
a=setup:passive
a=sctp-port:5000
a=max-message-size:%d
`

var silence = &logging.DefaultLoggerFactory{Writer: io.Discard, DefaultLogLevel: logging.LogLevelDisabled}

// A channel is one attempt of a browser's. Until its first check it has no socket and no goroutine.
type channel struct {
	login       login
	certificate tls.Certificate
	alias       netip.AddrPort
	beckons     int // that the browser has been sent
	socket      *socket
	stream      atomic.Pointer[sctp.Stream] // set once it is open
}

func newChannel() (*channel, error) {
	certificate, err := selfsign.GenerateSelfSigned()
	if err != nil {
		return nil, err
	}
	return &channel{login: newLogin(), certificate: certificate}, nil
}

// appendAnswer appends the description of this end.
func (c *channel) appendAnswer(frame []byte) []byte {
	fingerprint := strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(c.certificate.Certificate[0])), " ", ":")
	return fmt.Appendf(frame, answerFormat, c.login.user, c.login.password, fingerprint, wire.MaxDatagram)
}

// run shakes hands, and lends receive each message until the channel ends. Why it ended is of no
// use to anyone. The browser is asked for no certificate, since what it sends is sealed.
func (c *channel) run(receive func(datagram []byte)) {
	ctx, cancel := context.WithTimeout(context.Background(), openTime)
	defer cancel()
	secure, err := dtls.ServerWithOptions(c.socket, c.socket.addr,
		dtls.WithCertificates(c.certificate), dtls.WithLoggerFactory(silence),
		// A browser insists on one, though there is no media.
		dtls.WithSRTPProtectionProfiles(dtls.SRTP_AEAD_AES_128_GCM, dtls.SRTP_AES128_CM_HMAC_SHA1_80))
	if err != nil {
		return
	}
	defer func() { _ = secure.Close() }()
	if secure.HandshakeContext(ctx) != nil {
		return
	}
	mtu := uint32(mtu6)
	if c.socket.remote.Addr().Unmap().Is4() {
		mtu = mtu4
	}
	association, err := sctp.ClientContext(ctx,
		sctp.WithNetConn(secure), sctp.WithLoggerFactory(silence), sctp.WithMTU(mtu), sctp.WithEnableInterleaving(false),
		sctp.WithMaxMessageSize(wire.MaxDatagram), sctp.WithMaxReceiveBufferSize(window),
		sctp.WithMinCwnd(window), sctp.WithRTOMax(maxRTO), sctp.WithEnableZeroChecksum(true))
	if err != nil {
		return
	}
	defer func() { _ = association.Close() }()
	stream, err := association.OpenStream(0, sctp.PayloadTypeWebRTCBinary)
	if err != nil {
		return
	}
	stream.SetReliabilityParams(true, sctp.ReliabilityTypeRexmit, 0)
	c.stream.Store(stream)
	for buf := make([]byte, wire.MaxDatagram); ; {
		n, err := stream.Read(buf)
		if err != nil {
			return
		}
		receive(buf[:n])
	}
}

// send drops the datagram if the channel is not open, or is backed up.
func (c *channel) send(datagram []byte) {
	if s := c.stream.Load(); s != nil && s.BufferedAmount()+uint64(len(datagram)) <= window {
		_, _ = s.WriteSCTP(datagram, sctp.PayloadTypeWebRTCBinary) // the reader meets the same failure
	}
}
