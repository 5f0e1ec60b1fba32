package server

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store"
	"github.com/warren/warren/internal/store/disk"
)

// defaultKeep lets friends who play once a week carry on.
const defaultKeep = 7 * 24 * time.Hour

// storage is where a server keeps its rooms.
type storage struct {
	journal.Store
	occupied []string // the rooms that had members when the last server stopped
	close    func() error
}

// openStorage opens Config.Data, and logs what is damaged there.
func openStorage(c Config, logger *slog.Logger) (storage, error) {
	keep := cmp.Or(c.Keep, defaultKeep)
	if c.Data == "" {
		logger.Info("rooms are kept in memory, and end with the server")
		return storage{Store: &store.Memory{Keep: keep, Now: time.Now}, close: func() error { return nil }}, nil
	}
	s, err := disk.Open(c.Data, disk.Options{Keep: keep, Logger: logger})
	if err != nil {
		return storage{}, fmt.Errorf("warren: %w", err)
	}
	occupied := s.Occupied()
	logger.Info("opened the data directory", "data", c.Data, "rooms", len(s.Rooms()), "occupied", len(occupied))

	const remedy = `restore a backup, or stop the server and run "warren data check"`
	for _, r := range s.Damaged() {
		logger.Error("a room is damaged, and will be refused", "room", r.Name, "error", r.Damage, "remedy", remedy)
	}
	if s.ListDamaged() {
		logger.Error("the list of rooms is damaged, so new rooms will be refused", "remedy", remedy)
	}
	return storage{Store: s, occupied: occupied, close: s.Close}, nil
}
