package server

import (
	"errors"
	"log/slog"
	"time"
)

func joinCluster(Config, string, time.Duration, *slog.Logger) (storage, error) {
	return storage{}, errors.New("warren: this build cannot join a cluster")
}
