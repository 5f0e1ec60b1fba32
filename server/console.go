package server

import (
	"log/slog"
	"time"

	"github.com/warren/warren/internal/hosting"
)

// An operator is the console's listener. A nil one does nothing.
type operator struct{}

func listenConsole(Config, *slog.Logger) (*operator, error) { return nil, nil }

func (*operator) serve(*hosting.Rooms, storage) {}
func (*operator) ticked(_, _ time.Duration)     {}
func (*operator) refused(string)                {}
func (*operator) close()                        {}

// ConsoleURL is the address of the console's pages, or "" if there are none.
func (s *Server) ConsoleURL() string { return "" }
