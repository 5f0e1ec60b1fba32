package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/journal"
)

// restartPause keeps a disk that stays full from restarting NATS for every join.
const restartPause = time.Second

// An engine keeps an embedded NATS server running. After one failed write a stream
// takes no more, so the engine then starts another server. It is safe for concurrent use.
type engine struct {
	dir     string
	options Options

	mu      sync.Mutex
	nats    *server.Server
	current *streams
	started time.Time
}

// streams returns the streams of a server that was well a moment ago.
func (e *engine) streams() (*streams, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current != nil {
		failure := context.Cause(e.current.alive)
		if failure == nil {
			return e.current, nil
		}
		if e.options.Now().Sub(e.started).Abs() < restartPause {
			return nil, failure
		}
		e.options.Logger.Error("reopening the store after a failure", "dir", e.dir, "error", failure)
		e.stop()
	}
	e.current = newStreams()
	err := e.start(e.current)
	e.started = e.options.Now()
	if err != nil {
		return nil, e.current.failWith(err)
	}
	return e.current, nil
}

func (e *engine) start(s *streams) (err error) {
	if err := makeDir(streamsDir(e.dir)); err != nil {
		return err
	}
	// Without its index, NATS checks every record now. With it, NATS would come upon damage
	// later, and then drop the records that had been written behind it in the meantime.
	for stream := range streamCount {
		if err := remove(blockDir(e.dir, stream), "index.db"); err != nil {
			return err
		}
	}
	e.nats, err = server.NewServer(&server.Options{
		ServerName: "warren", DontListen: true, NoSigs: true,
		JetStream: true, StoreDir: e.dir, SyncAlways: true,
		SyncInterval: e.options.tidy, // which is also when it compacts
		// The disk is the limit, rather than a share of what was free at the start.
		JetStreamMaxStore: math.MaxInt64 / 2, JetStreamMaxMemory: 1,
	})
	if err != nil {
		return err
	}
	e.nats.SetLogger(natsLog{e.options.Logger, s.fail}, false, false)
	e.nats.Start()
	if err := context.Cause(s.alive); err != nil {
		return err
	}
	s.conn, err = nats.Connect("", nats.InProcessServer(e.nats), nats.NoReconnect(), nats.Timeout(answerTime),
		nats.ClosedHandler(func(*nats.Conn) { s.fail(nats.ErrConnectionClosed) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { s.fail(err) }))
	if err != nil {
		return err
	}
	if s.js, err = jetstream.New(s.conn); err != nil {
		return err
	}
	for stream := range streamCount {
		if err := e.attach(s, stream); err != nil {
			return err
		}
	}
	return nil
}

// attach finds a stream, or defines it over whatever records its directory holds.
func (e *engine) attach(s *streams, stream int) error {
	return s.ask(func(ctx context.Context) (err error) {
		s.each[stream], err = s.js.Stream(ctx, streamName(stream))
		if !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		// NATS passes over a stream whose definition is damaged, and would not replace it.
		blocks := blockDir(e.dir, stream)
		if err := remove(filepath.Dir(blocks), server.JetStreamMetaFile, server.JetStreamMetaFileSum); err != nil {
			return err
		}
		if err := makeDir(blocks); err != nil {
			return err
		}
		s.each[stream], err = s.js.CreateStream(ctx, streamConfig(stream))
		return err
	})
}

func (e *engine) stop() {
	if e.current != nil && e.current.conn != nil {
		e.current.conn.Close()
	}
	if e.nats != nil {
		e.nats.Shutdown()
		e.nats.WaitForShutdown()
		e.nats = nil
	}
}

func (e *engine) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stop()
}

func streamsDir(dir string) string {
	return filepath.Join(dir, server.JetStreamStoreDir, server.DEFAULT_GLOBAL_ACCOUNT, "streams")
}

func blockDir(dir string, stream int) string {
	return filepath.Join(streamsDir(dir), streamName(stream), "msgs")
}

// hasStreams reports whether NATS has run in dir.
func hasStreams(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, server.JetStreamStoreDir))
	return !errors.Is(err, fs.ErrNotExist)
}

func remove(dir string, names ...string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// natsLog listens to the server's log, since a write that fails is told there and gets no answer.
type natsLog struct {
	logger *slog.Logger
	fail   func(error)
}

func (l natsLog) Errorf(format string, v ...any) { l.fail(fmt.Errorf("NATS: "+format, v...)) }
func (l natsLog) Fatalf(format string, v ...any) { l.Errorf(format, v...) }
func (l natsLog) Warnf(format string, v ...any) {
	warning := fmt.Errorf("NATS: "+format, v...)
	if errors.Is(explain(warning), journal.ErrFull) { // as when it creates a stream, and answers without the cause
		l.fail(warning)
	}
	l.logger.Warn("trouble in the store", "warning", warning)
}
func (natsLog) Noticef(string, ...any) {}
func (natsLog) Debugf(string, ...any)  {}
func (natsLog) Tracef(string, ...any)  {}
