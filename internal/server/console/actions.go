package console

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/warren/warren/internal/core/proto/wire"
)

type done struct{}

func (c *Console) kick(q *query) (done, error) {
	id, reason := wire.MemberID(q.whole("member", 32)), q.Get("reason")
	return c.act(q, "kick", func(key, life string) error { return c.Rooms.Kick(key, life, id, reason) }, "member", id, "reason", reason)
}

func (c *Console) close(q *query) (done, error) { return c.end(q, "close", c.Rooms.Dismiss) }

func (c *Console) delete(q *query) (done, error) { return c.end(q, "delete", c.Rooms.Delete) }

func (c *Console) end(q *query, action string, do func(key, life string) error) (done, error) {
	_, err := c.act(q, action, do)
	if err == nil {
		c.history.forget(q.key())
	}
	return done{}, err
}

// act does something to the room that q names, in the life that it names, if any. The details are for the log.
func (c *Console) act(q *query, action string, do func(key, life string) error, details ...any) (done, error) {
	key := q.key()
	if q.err != nil {
		return done{}, q.err
	}
	game, room := wire.SplitKey(key)
	return outcome(c.Logger.With("action", action, "game", game, "room", room).With(details...), do(key, q.Get("life")))
}

// outcome logs that of an action, and gives a failure its status.
func outcome(log *slog.Logger, err error) (done, error) {
	if err == nil {
		log.Info("done from the console")
		return done{}, nil
	}
	log.Warn("failed from the console", "error", err)
	status := http.StatusConflict
	switch {
	case errors.As(err, new(refusal)):
		return done{}, err
	case errors.Is(err, wire.ErrNoRoom), errors.Is(err, wire.ErrGone):
		status = http.StatusNotFound
	case errors.Is(err, wire.ErrTooLarge):
		status = http.StatusBadRequest
	}
	return done{}, refusal{status, wire.Text(err)}
}
