//go:build !js

package rtc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"
	"github.com/pion/transport/v5/packetio"
	"github.com/pion/transport/v5/stdnet"

	"github.com/warren/warren/internal/core/proto/wire"
)

// lingerFor is how long the last packets have to leave. Only a TURN server over TCP can hold them up.
const lingerFor = 250 * time.Millisecond

var errHungUp = errors.New("the other member has closed the direct connection")

// runSealed connects to another native member.
func (c *conn) runSealed(ctx context.Context, r reach, s secrets) (err error) {
	agent, err := newAgent(r, s.own, &c.counts)
	if err != nil {
		return err
	}
	queue := packetio.NewBuffer() // since a socket may block, and Send may not
	var reader, writer sync.WaitGroup
	defer func() {
		c.end(err) // before closing gives the reader a lesser reason
		_ = queue.Close()
		stuck := time.AfterFunc(lingerFor, func() { _ = agent.Close() })
		writer.Wait()
		stuck.Stop()
		_ = agent.GracefulClose()
		reader.Wait()
	}()

	start := agent.StartAccept
	if s.offer {
		start = agent.StartDial
	}
	socket, err := start(s.theirs.user, s.theirs.password)
	if err != nil {
		return err
	}
	writer.Go(func() { writeSealed(socket, s.seal(), queue) })
	reader.Go(func() {
		if agent.AwaitConnect(ctx) == nil {
			c.open(outlet{write: func(packet []byte) { _, _ = queue.Write(packet, nil) }, queued: queue.Size})
			c.end(readSealed(socket, s.seal(), c.handler.FromDirect))
		}
	})
	_ = agent.OnCandidate(func(found ice.Candidate) { // this cannot fail
		if found != nil {
			c.emitCandidate("candidate:" + found.Marshal())
		}
	})
	if err := agent.GatherCandidates(); err != nil {
		return err
	}

	talk := transcript{described: true}
	return c.follow(ctx, func(msg []byte) error {
		_, candidates, err := talk.readJSON(msg, r)
		for _, text := range candidates {
			theirs, err := ice.UnmarshalCandidate(text)
			if err != nil {
				return badSignal("%.100q", err)
			}
			if err := agent.AddRemoteCandidate(theirs); err != nil {
				return err
			}
		}
		return err
	})
}

// writeSealed sends what is queued. Once the queue has closed it sends an empty frame, which says goodbye.
func writeSealed(socket io.Writer, seal *wire.Seal, queue *packetio.Buffer) {
	packet, datagram := make([]byte, maxMessage), []byte(nil)
	for closed := false; !closed; {
		n, _, err := queue.Read(packet, nil)
		closed = err != nil
		datagram = seal.Seal(datagram, packet[:n], false)
		_, _ = socket.Write(datagram) // a datagram may be lost
	}
}

// readSealed passes on the packets that come, until a goodbye or an outage.
// Anyone may send from the other end's address, so only what opens counts as hearing from it.
func readSealed(socket net.Conn, seal *wire.Seal, receive func(packet []byte)) error {
	buf := make([]byte, wire.MaxDatagram)
	for heard := true; ; {
		if heard {
			_ = socket.SetReadDeadline(time.Now().Add(outage)) // Read reports a closed socket
		}
		n, err := socket.Read(buf)
		if err != nil && !errors.Is(err, io.ErrShortBuffer) {
			return fmt.Errorf("the direct connection has ended: %w", err)
		}
		packet, err := seal.Open(buf[:n])
		switch heard = err == nil; {
		case !heard:
		case len(packet) == 0:
			return errHungUp
		default:
			receive(packet)
		}
	}
}

// newAgent returns an agent that looks for a path as newPeer's does, and is silent once it has one.
// A link's own packets keep the NATs open, and show that the other end still wants them.
func newAgent(r reach, own login, c *counts) (*ice.Agent, error) {
	system, err := stdnet.NewNet()
	if err != nil {
		return nil, err
	}
	var servers []*stun.URI
	for _, server := range r.servers {
		uri, err := stun.ParseURI(server.URL)
		if err != nil {
			return nil, err
		}
		uri.Username, uri.Password = server.Username, server.Credential
		servers = append(servers, uri)
	}
	options := []ice.AgentOption{
		ice.WithNet(countedNet{system, c}), ice.WithLoggerFactory(noLogs()),
		ice.WithUrls(servers), ice.WithLocalCredentials(own.user, own.password),
		ice.WithMulticastDNSMode(ice.MulticastDNSModeDisabled),
		ice.WithNetworkTypes([]ice.NetworkType{ice.NetworkTypeUDP4, ice.NetworkTypeUDP6}),
		ice.WithMaxBindingRequests(maxChecks), ice.WithSrflxAcceptanceMinWait(0), ice.WithPrflxAcceptanceMinWait(0),
		ice.WithRemoteIPFilter(r.allowsIP),
		ice.WithKeepaliveInterval(0), ice.WithDisconnectedTimeout(0), ice.WithFailedTimeout(0),
	}
	if r.loopback {
		options = append(options, ice.WithIncludeLoopback(), ice.WithIPFilter(net.IP.IsLoopback))
	}
	return ice.NewAgentWithOptions(options...)
}
