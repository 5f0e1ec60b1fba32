package server

import (
	"log/slog"
	"strings"
	"sync"
	"time"
)

// refusalsLogged of a kind in a minute are enough to show a mistake, and too few to fill a disk.
const refusalsLogged = 10

// A rationedLog takes the warnings that strangers can cause. It is safe for concurrent use.
type rationedLog struct {
	logger *slog.Logger

	mu     sync.Mutex
	minute time.Time      // when the present one began
	counts map[string]int // by kind
}

func (l *rationedLog) warn(kind, msg string, args ...any) {
	l.mu.Lock()
	if l.counts == nil || time.Since(l.minute) >= time.Minute {
		l.minute, l.counts = time.Now(), map[string]int{}
	}
	l.counts[kind]++
	n := l.counts[kind]
	l.mu.Unlock()
	if n == refusalsLogged {
		args = append(args, "note", "no more of these are logged this minute")
	}
	if n <= refusalsLogged {
		l.logger.Warn(msg, args...)
	}
}

// Write takes package http's complaints, such as of a failed TLS handshake.
func (l *rationedLog) Write(line []byte) (int, error) {
	const longest = 500 // they may quote what a stranger sent
	l.warn("http", "connection failed", "error", strings.TrimSpace(string(line[:min(len(line), longest)])))
	return len(line), nil
}

// refused counts a refusal for the metrics, and logs it within reason.
func (s *Server) refused(limit string, particulars ...any) {
	s.console.refused(limit)
	s.warnings.warn(limit, "refused", append([]any{"limit", limit}, particulars...)...)
}
