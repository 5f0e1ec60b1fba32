package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/store/record"
)

const (
	// replicas is how many copies a NATS cluster keeps: the fewest that outlive a server.
	replicas = 3
	// formatKey holds the format in each stream's metadata.
	formatKey = "warren.format"
	// maxMessage is a chunk, and ample room for its headers.
	maxMessage = record.ChunkSize + 4<<10
	// minAPILevel came with NATS 2.11, as did paged reads and messages that expire.
	minAPILevel = 1

	// A server that has gone silent is left after three pings, in time to renew the lease through another.
	pingEvery, pingsMissed = 600 * time.Millisecond, 3
	dialTime               = time.Second
	redialPause            = 250 * time.Millisecond
)

func connect(a address, logger *slog.Logger) (*nats.Conn, error) {
	conn, err := nats.Connect(a.servers, append(a.options,
		nats.Name("warren"), nats.Timeout(dialTime), nats.PingInterval(pingEvery), nats.MaxPingsOutstanding(pingsMissed),
		nats.MaxReconnects(-1), nats.ReconnectWait(redialPause), nats.IgnoreAuthErrorAbort(), nats.NoCallbacksAfterClientClose(),
		nats.ReconnectBufSize(-1), // a request that cannot go now must not go later
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil { // or else this node has left it
				logger.Warn("lost the connection to NATS", "error", err)
			}
		}),
		nats.ReconnectHandler(func(c *nats.Conn) { logger.Info("connected to NATS again", "server", c.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { logger.Warn("trouble with NATS", "error", err) }),
	)...)
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	return conn, nil
}

func checkServer(conn *nats.Conn) error {
	switch enabled, level := conn.ConnectedServerJetStream(); {
	case !enabled:
		return errors.New("it has no JetStream; give each server a jetstream block in its configuration")
	case level < minAPILevel:
		return fmt.Errorf("it is version %s, and must be 2.11 or later", conn.ConnectedServerVersion())
	case conn.MaxPayload() < maxMessage:
		return fmt.Errorf("its max_payload is %d bytes, and must be at least %d", conn.MaxPayload(), maxMessage)
	}
	return nil
}

func directoryConfig() jetstream.StreamConfig {
	c := streamConfig("WARREN_DIRECTORY", directorySubjects)
	c.MaxMsgsPerSubject, c.AllowMsgTTL = 1, true
	return c
}

func roomsConfig(i int) jetstream.StreamConfig {
	return streamConfig(fmt.Sprint("WARREN_ROOMS_", i), fmt.Sprintf("warren.rooms.%d.*", i))
}

func streamConfig(name, subjects string) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: name, Subjects: []string{subjects}, Storage: jetstream.FileStorage, Replicas: replicas, AllowDirect: true,
		Metadata: map[string]string{formatKey: strconv.Itoa(format)},
	}
}

// openStream finds a stream or creates it, as other nodes may be doing at this moment.
func openStream(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig, logger *slog.Logger) (*stream, error) {
	var found jetstream.Stream
	err := persist(ctx, func(ctx context.Context) (err error) {
		if found, err = js.Stream(ctx, config.Name); errors.Is(err, jetstream.ErrStreamNotFound) {
			found, err = js.CreateStream(ctx, config)
		}
		switch code(err) {
		case codeNotClustered: // the one reason for fewer copies; a server that is down is none
			config.Replicas = 1
		case jetstream.JSErrCodeJetStreamNotEnabledForAccount:
			return final{errors.New("JetStream is not enabled for this user's account")}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", config.Name, err)
	}
	stored := found.CachedInfo().Config
	if version := stored.Metadata[formatKey]; version != config.Metadata[formatKey] {
		return nil, fmt.Errorf("stream %s has format %q, and this release reads only format %d", config.Name, version, format)
	}
	if stored.Replicas < replicas && js.Conn().ConnectedClusterName() != "" {
		logger.Warn("a stream has too few replicas to outlive a NATS server", "stream", config.Name, "replicas", stored.Replicas)
	}
	return &stream{name: config.Name, js: js, api: found, writers: make(chan struct{}, maxWriters)}, nil
}
