package workload

import (
	"errors"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
)

// largestDatagram is more than any that Warren or STUN sends.
const largestDatagram = 2048

// A cable carries one member's TCP and UDP to a server on this machine. Once it is pulled, nothing
// more passes and nothing is closed, as when a laptop's lid is shut. No call of the API does that.
type cable struct {
	url       string
	server    string
	streams   net.Listener
	datagrams net.PacketConn // nil if the port was taken, which leaves the member on its WebSocket
	pulled    atomic.Bool
	running   sync.WaitGroup

	mu    sync.Mutex
	conns []io.Closer
	gone  bool
}

func newCable(serverURL string) (*cable, error) {
	u, err := url.Parse(serverURL)
	if err != nil {
		return nil, err
	}
	streams, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &cable{url: "ws://" + streams.Addr().String(), server: u.Host, streams: streams}
	c.keep(streams)
	c.running.Go(c.carryStreams)
	if c.datagrams, err = net.ListenPacket("udp", streams.Addr().String()); err == nil {
		c.keep(c.datagrams)
		c.running.Go(c.carryDatagrams)
	}
	return c, nil
}

func (c *cable) carryStreams() {
	for {
		member, err := c.streams.Accept()
		if err != nil {
			return
		}
		c.keep(member)
		if server, err := net.Dial("tcp", c.server); err == nil {
			c.keep(server)
			c.carry(member, server.Write)
			c.carry(server, member.Write)
		}
	}
}

func (c *cable) carryDatagrams() {
	servers, buf := map[string]net.Conn{}, make([]byte, largestDatagram)
	for {
		n, from, err := c.datagrams.ReadFrom(buf)
		if err != nil {
			return
		}
		server := servers[from.String()]
		if server == nil {
			if server, err = net.Dial("udp", c.server); err != nil {
				continue
			}
			servers[from.String()] = server
			c.keep(server)
			c.carry(server, func(datagram []byte) (int, error) { return c.datagrams.WriteTo(datagram, from) })
		}
		if !c.pulled.Load() {
			_, _ = server.Write(buf[:n])
		}
	}
}

// carry passes on what is read, until either end fails. The member finds that out by the silence.
func (c *cable) carry(from io.Reader, write func([]byte) (int, error)) {
	c.running.Go(func() {
		buf := make([]byte, largestDatagram)
		for {
			n, err := from.Read(buf)
			if n > 0 && !c.pulled.Load() {
				_, failed := write(buf[:n])
				err = errors.Join(err, failed)
			}
			if err != nil {
				return
			}
		}
	})
}

// keep has conn closed with the cable.
func (c *cable) keep(conn io.Closer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conns = append(c.conns, conn); c.gone {
		_ = conn.Close()
	}
}

func (c *cable) pull() { c.pulled.Store(true) }

func (c *cable) close() {
	c.mu.Lock()
	c.gone = true
	for _, conn := range c.conns {
		_ = conn.Close()
	}
	c.mu.Unlock()
	c.running.Wait()
}
