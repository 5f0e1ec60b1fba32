package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/server/hosting"
	"github.com/warren/warren/internal/server/store/cluster"
	"github.com/warren/warren/internal/server/store/db"
)

// closeTime is kept back from a shutdown, for the rooms that have not moved by then to be stored.
const closeTime = 2 * time.Second

var _ hosting.SharedLobby = (*cluster.Node)(nil)

// joinCluster makes the server at a URL a node of the cluster on Config.Database.
func joinCluster(c Config, listening string, logger *slog.Logger) (storage, error) {
	if c.Data != "" {
		return storage{}, errors.New("warren: a node of a cluster keeps its rooms in PostgreSQL; give --database (Config.Database) or --data (Config.Data), and not both")
	}
	if !db.IsURL(c.Database) {
		return storage{}, errors.New("warren: --database (Config.Database) must be a URL such as postgres://warren@db.example.com/warren")
	}
	if err := checkAdvertise(c); err != nil {
		return storage{}, err
	}
	node, err := cluster.Join(cluster.Options{
		Database: c.Database, Store: db.Options{Keep: c.Keep, Expire: true, AllowUnsynced: c.AllowUnsynced},
		URL: cmp.Or(c.Advertise, listening), MaxRooms: cmp.Or(c.MaxRooms, hosting.DefaultLimits.Rooms), Healthy: healthy, Logger: logger,
	})
	if err != nil {
		return storage{}, fmt.Errorf("warren: %w", err)
	}
	return storage{
		Store: node, cluster: node, health: node.Health,
		drain: func(ctx context.Context) {
			if deadline, ok := ctx.Deadline(); ok {
				var cancel context.CancelFunc
				ctx, cancel = context.WithDeadline(ctx, deadline.Add(-closeTime))
				defer cancel()
			}
			node.Drain(ctx)
		},
		attach: func(rooms *hosting.Rooms) { node.Attach(rooms) },
		close:  node.Close,
	}, nil
}

// healthy reports whether the node that advertises a URL passes its health check.
func healthy(ctx context.Context, advertised string) bool {
	u, err := url.Parse(advertised)
	if err != nil {
		return false
	}
	u.Scheme = strings.Replace(u.Scheme, "ws", "http", 1)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.JoinPath("healthz").String(), nil)
	if err != nil {
		return false
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// checkAdvertise makes sure that the URL which other nodes will send members to can lead here.
func checkAdvertise(c Config) error {
	if c.Advertise == "" {
		if host, _, _ := net.SplitHostPort(c.listen()); everyAddress(host) {
			return errors.New("warren: a node that listens on every address needs --advertise (Config.Advertise): the URL by which members reach it and no other node")
		}
		return nil
	}
	switch u, err := url.Parse(c.Advertise); {
	case err != nil || u.Scheme != "ws" && u.Scheme != "wss" || everyAddress(u.Hostname()) || len(c.Advertise) > wire.MaxURL:
		return fmt.Errorf("warren: --advertise (Config.Advertise) must be a URL that leads to this node, such as wss://node1.example.com, of at most %d bytes", wire.MaxURL)
	case u.User != nil:
		return errors.New("warren: --advertise (Config.Advertise) is told to every member, so it cannot hold a user or a password")
	}
	return nil
}

func everyAddress(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
