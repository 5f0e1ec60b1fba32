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
		c = append(c, New(t, JetStream+fmt.Sprintf("cluster { name: test, listen: %q, routes: [\"nats://%s\"] }\n", route, strings.Join(routes, `", "nats://`))).Start())
	}
	return c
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
