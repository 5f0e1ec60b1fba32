package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/warren/warren/internal/core/room/journal"
)

// maxConnections of each node read at once, and one more writes. PostgreSQL's default allows for ten nodes.
const maxConnections = 8

var errUnsynced = errors.New("it would acknowledge commits that are not on disk, which a power cut would lose")

func openPostgres(url string, o Options) (d database, err error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // whose text may hold the password
		return d, errors.New("its URL cannot be read; write it as postgres://USER:PASSWORD@HOST:5432/NAME, with punctuation in the password percent-encoded, and check the files that it names")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, answerTime/2)
	if config.ValidateConnect == nil && !o.ReadOnly { // so that of several hosts the primary is found
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	// Reads are not tried again, so none may get a connection that died with the database a moment ago.
	pingFirst := stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return true })
	var options []stdlib.OptionOpenDB
	if !o.AllowUnsynced && !o.ReadOnly {
		options = append(options, stdlib.OptionAfterConnect(checkSyncs))
	}
	d = database{
		readers: stdlib.OpenDB(*config, append(options, pingFirst)...), writers: stdlib.OpenDB(*config, options...),
		// A node that is paused in the midst of a transaction must not keep its rooms' rows from the node that takes them over.
		begin:    []string{`BEGIN ISOLATION LEVEL READ COMMITTED`, `SET LOCAL idle_in_transaction_session_timeout = '3s'`},
		exclude:  `SELECT pg_advisory_xact_lock(7450)`,
		hasTable: `SELECT count(to_regclass($1))`,
		run:      runTogether, explain: explainPostgres, readTime: 20 * time.Second,
	}
	d.readers.SetMaxOpenConns(maxConnections)
	d.readers.SetMaxIdleConns(maxConnections)
	return d, nil
}

// checkSyncs is asked of each connection, since a failover may lead to a server with other settings.
func checkSyncs(ctx context.Context, conn *pgx.Conn) error {
	for _, setting := range [...]string{"fsync", "synchronous_commit"} {
		var value string
		if err := conn.QueryRow(ctx, `SELECT current_setting($1)`, setting).Scan(&value); err != nil {
			return err
		}
		if value == "off" {
			_ = conn.Close(ctx)
			return fmt.Errorf("%w: %s is off; turn it on, or pass --allow-unsynced (Config.AllowUnsynced)", errUnsynced, setting)
		}
	}
	return nil
}

// runTogether sends the statements in one round trip.
func runTogether(c *connection, all []statement) (changed []int64, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), answerTime)
	defer cancel()
	var batch pgx.Batch
	for _, s := range all {
		batch.Queue(s.query, s.args...).Exec(func(tag pgconn.CommandTag) error {
			changed = append(changed, tag.RowsAffected())
			return nil
		})
	}
	err = c.Raw(func(conn any) error { return conn.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
	return changed, err
}

// explainPostgres takes whatever is not the database's own answer for a failure of the connection.
func explainPostgres(err error) error {
	answer, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil, errors.Is(err, journal.ErrDamaged), errors.Is(err, journal.ErrUnavailable), errors.Is(err, journal.ErrNoRoom), errors.Is(err, errRefused):
		return err
	case !answered:
	case answer.Code == "53100":
		return fmt.Errorf("%w (%v)", journal.ErrFull, err)
	case answer.Code == "XX001" || answer.Code == "XX002":
		return fmt.Errorf("the database is %w (%v)", journal.ErrDamaged, err)
	// These classes pass: a connection, a transaction's state, a deadlock, a lack of resources, a lock, and a shutdown.
	case !strings.Contains("08 25 40 53 55 57", answer.Code[:2]):
		return err
	}
	return fmt.Errorf("%w: %w", journal.ErrUnavailable, err)
}
