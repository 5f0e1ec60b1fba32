package natstest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/store/page"
)

// A Cluster is servers that replicate each other's streams.
type Cluster []*Server

// NewCluster returns three servers that are listening, and have yet to elect a leader.
func NewCluster(t testing.TB) (c Cluster) {
	routes := []string{freeAddr(t), freeAddr(t), freeAddr(t)}
	for _, route := range routes {
		c = append(c, startRouted(t, route, routes, ""))
	}
	return c
}

func startRouted(t testing.TB, listen string, routes []string, more string) *Server {
	return New(t, JetStream+fmt.Sprintf("cluster { name: test, listen: %q, routes: [\"nats://%s\"]%s }\n", listen, strings.Join(routes, `", "nats://`), more)).Start()
}

// NewSplittable is NewCluster, with a way to cut one server off from the others. Its clients still
// reach it, and nil mends the split. A client knows only of the servers that it is given.
func NewSplittable(t testing.TB) (c Cluster, isolate func(*Server)) {
	listens := []string{freeAddr(t), freeAddr(t), freeAddr(t)}
	var wires []*wire
	routes := make([][]string, len(listens))
	for from := range listens {
		for to, target := range listens {
			if to != from {
				w := newWire(t, from, to, target)
				wires, routes[from] = append(wires, w), append(routes[from], w.addr)
			}
		}
	}
	for i, listen := range listens {
		// Each advertises where nothing listens, so that the others find no way round the wires.
		c = append(c, startRouted(t, listen, routes[i], fmt.Sprintf(", advertise: %q, no_advertise: true", freeAddr(t))))
	}
	return c, func(s *Server) {
		for _, w := range wires {
			w.set(c[w.from] != s && c[w.to] != s)
		}
	}
}

// URLs lists the servers.
func (c Cluster) URLs() string {
	var urls []string
	for _, s := range c {
		urls = append(urls, s.URL())
	}
	return strings.Join(urls, ",")
}

// ask gives a request a connection of its own, and a second.
func (c Cluster) ask(request func(context.Context, jetstream.JetStream) error) error {
	conn, err := nats.Connect(c.URLs())
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return request(ctx, js)
}

// Leader returns the running server that leads a stream, or nil if none is known to.
func (c Cluster) Leader(stream string) (leader *Server) {
	_ = c.ask(func(ctx context.Context, js jetstream.JetStream) error {
		found, err := js.Stream(ctx, stream)
		for _, s := range c {
			if err == nil && s.cmd != nil && s.Addr == found.CachedInfo().Cluster.Leader {
				leader = s
			}
		}
		return err
	})
	return leader
}

// Messages returns what some replica has of a stream.
func (c Cluster) Messages(stream string) (all []page.Message, err error) {
	for after, more := uint64(0), true; more && err == nil; {
		err = c.ask(func(ctx context.Context, js jetstream.JetStream) (err error) {
			var next []page.Message
			if next, more, err = page.Read(ctx, js.Conn(), stream, ">", after); len(next) > 0 {
				all, after = append(all, next...), next[len(next)-1].Sequence
			}
			return err
		})
	}
	return all, err
}
