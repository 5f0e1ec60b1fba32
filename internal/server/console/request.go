package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A refusal is an error with its HTTP status.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

// answer serves what f returns as JSON, or its error as plain text.
func answer[T any](f func(*query) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result, err := f(&query{Values: r.URL.Query()})
		var body []byte
		if err == nil {
			body, err = json.Marshal(result)
		}
		if err != nil {
			refused := refusal{http.StatusInternalServerError, err.Error()}
			errors.As(err, &refused)
			http.Error(w, refused.text, refused.status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // a page that has gone needs no answer
	})
}

// A query is a request's parameters. Reading a bad one sets err.
type query struct {
	url.Values
	err error
}

func (q *query) fail(name, want string) {
	if q.err == nil {
		q.err = refuse(http.StatusBadRequest, "%s is %q; it must be %s", name, q.Get(name), want)
	}
}

// key returns that of the room which the parameters game and room name.
func (q *query) key() string {
	for _, name := range [...]string{"game", "room"} {
		if q.Get(name) == "" {
			q.fail(name, "a name")
		}
	}
	return wire.Key(q.Get("game"), q.Get("room"))
}

func (q *query) whole(name string, bits int) uint64 {
	n, err := strconv.ParseUint(q.Get(name), 10, bits)
	if err != nil {
		q.fail(name, fmt.Sprintf("a whole number below 2^%d", bits))
	}
	return n
}

// optional is whole, for a parameter that may be left out or empty.
func (q *query) optional(name string, bits int, absent int64) int64 {
	if q.Get(name) == "" {
		return absent
	}
	return int64(q.whole(name, bits))
}

func (q *query) float(name string, absent float64) float64 {
	if !q.Has(name) {
		return absent
	}
	v, err := strconv.ParseFloat(q.Get(name), 64)
	if err != nil || math.IsNaN(v) {
		q.fail(name, "a number")
	}
	return v
}

// filter returns a test for the text that is searched for. As in games' names, case and underscores do not count.
func (q *query) filter() func(text string) bool {
	wanted := wire.Fold(strings.TrimSpace(q.Get("filter")))
	return func(text string) bool { return strings.Contains(wire.Fold(text), wanted) }
}

// inspect visits the room that q names, under its lock, unless something in q is wrong. A page names the
// room's life too, so that it never takes one room's numbers for those of another that has the same name.
func (c *Console) inspect(q *query, visit func(now time.Duration, h *host.Host)) error {
	key, life := q.key(), q.Get("life")
	check := func(now time.Duration, h *host.Host) {
		if life == "" || life == h.Life() {
			visit(now, h)
		} else {
			q.err = refuse(http.StatusGone, "room %q has started again", q.Get("room"))
		}
	}
	if q.err == nil && !c.Rooms.Inspect(key, check) {
		return refuse(http.StatusNotFound, "room %q of game %q is not hosted here", q.Get("room"), q.Get("game"))
	}
	return q.err
}
