// Package oldcluster is for tests. It runs NATS servers on loopback, with the streams of a cluster of format 1.
package oldcluster

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// patience bounds every wait. Only a failing test comes near it.
const patience = 45 * time.Second

// A Stream is a definition and its messages.
type Stream struct {
	Config   jetstream.StreamConfig
	Messages []Message
}

// A Message is one that a stream has stored.
type Message struct {
	Subject string
	Data    []byte
}

// Fixture returns the streams in an archive's streams.json.
func Fixture(t testing.TB, archive string) (streams []Stream) {
	t.Helper()
	files, err := zip.OpenReader(archive)
	must(t, err)
	text, err := fs.ReadFile(files, "streams.json")
	must(t, errors.Join(err, files.Close(), json.Unmarshal(text, &streams)))
	return streams
}

// A Server is one NATS server. It ends with its test.
type Server struct {
	Addr string // host and port
	// JetStream is the connection by which the streams were loaded.
	JetStream jetstream.JetStream
}

// Start returns a server that has some streams, and some further lines of configuration.
func Start(t testing.TB, config string, streams []Stream, credentials ...nats.Option) *Server {
	t.Helper()
	var o server.Options
	must(t, o.ProcessConfigString(fmt.Sprintf("listen: \"127.0.0.1:-1\"\njetstream { store_dir: %q }\n%s", t.TempDir(), config)))
	o.NoSigs = true
	s, err := server.NewServer(&o)
	must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(patience) {
		t.Fatal("NATS has not started")
	}

	conn, err := nats.Connect("", append(credentials, nats.InProcessServer(s))...)
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for _, stream := range streams {
		stream.Config.Replicas = 1
		_, err := js.CreateStream(ctx, stream.Config)
		must(t, err)
		for _, m := range stream.Messages {
			_, err := js.Publish(ctx, m.Subject, m.Data)
			must(t, err)
		}
	}
	return &Server{s.Addr().String(), js}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
