package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/hosting"
	"github.com/warren/warren/internal/server/store"
	"github.com/warren/warren/internal/server/store/db"
	"github.com/warren/warren/internal/server/store/format1"
)

// storage is where a server keeps its rooms.
type storage struct {
	journal.Store
	cluster hosting.Cluster // nil on a lone server
	// attach gives it the server's rooms, and wakes those that have members and no host.
	attach func(*hosting.Rooms)
	// health returns why no room can be served just now, if so.
	health func() error
	// drain comes before the rooms are closed, and close once they are stored.
	drain func(context.Context)
	close func() error
}

// lone returns the storage of a server that is no node of a cluster. If the occupied
// rooms do not all fit, it is the last that wait until their members come back and there is room.
func lone(s journal.Store, occupied []string, closeStore func() error, logger *slog.Logger) storage {
	attach := func(rooms *hosting.Rooms) {
		for _, key := range occupied {
			if err := rooms.Wake(key); err != nil {
				logger.Error("an occupied room cannot be hosted", "room", key, "error", err)
			}
		}
	}
	return storage{Store: s, attach: attach, health: func() error { return nil }, drain: func(context.Context) {}, close: closeStore}
}

func openStorage(c Config, url string, logger *slog.Logger) (storage, error) {
	switch {
	case c.Database != "":
		return joinCluster(c, url, logger)
	case c.Data == "":
		logger.Info("rooms are kept in memory, and end with the server")
		expired := func(room string, kept time.Duration) {
			logger.Info("deleted an empty room whose time was up", "room", room, "kept", kept)
		}
		return lone(&store.Memory{Keep: c.Keep, Now: time.Now, Expired: expired}, nil, func() error { return nil }, logger), nil
	}
	s, err := openDirectory(c, logger)
	if err != nil {
		return s, fmt.Errorf("warren: data directory %q: %w", c.Data, err)
	}
	return s, nil
}

// openDirectory reads nothing but which rooms were occupied.
func openDirectory(c Config, logger *slog.Logger) (storage, error) {
	unlock, err := db.Lock(c.Data)
	if err != nil {
		return storage{}, err
	}
	if err := format1.Migrate(c.Data, logger); err != nil {
		return storage{}, errors.Join(err, unlock())
	}
	s, err := db.Open(db.File(c.Data), db.Options{Expire: true, Keep: c.Keep, Logger: logger})
	if err != nil {
		return storage{}, errors.Join(err, unlock())
	}
	occupied, err := s.Occupied()
	if err != nil {
		logger.Error("some occupied rooms may not be hosted until a member asks", "error", err, "remedy", `run "warren data check"`)
	}
	logger.Info("opened the data directory", "data", c.Data, "bytes", s.Size(), "occupied", len(occupied))
	return lone(s, occupied, func() error { return errors.Join(s.Close(), unlock()) }, logger), nil
}
