package format1

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// answerTime is how long one request waits. NATS answers none that a dead leader was sent.
	answerTime = 5 * time.Second
	// retryPause keeps a request that fails at once from spinning.
	retryPause = 250 * time.Millisecond
	// patience outlasts two slow elections.
	patience = 30 * time.Second
)

// leaders asks the leaders of a cluster's streams, since any other replica may be behind. It writes nothing.
type leaders struct{ js jetstream.JetStream }

func connect(urls string) (leaders, error) {
	a, err := parseAddress(urls)
	if err != nil {
		return leaders{}, err
	}
	conn, err := nats.Connect(a.servers, append(a.options, nats.Name("warren data migrate"))...)
	if err != nil {
		return leaders{}, fmt.Errorf("cannot connect to NATS at %s: %w", a.servers, err)
	}
	js, err := jetstream.New(conn)
	if err != nil {
		conn.Close()
	}
	return leaders{js}, err
}

// ask repeats a request about a stream until it is answered, for as long as an election may take.
func (l leaders) ask(ctx context.Context, stream string, request func(context.Context) error) error {
	for giveUp := time.Now().Add(patience); ; {
		attempt, cancel := context.WithTimeout(ctx, answerTime)
		err := request(attempt)
		cancel()
		switch {
		case err == nil:
			return nil
		case errors.Is(err, jetstream.ErrStreamNotFound), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
			return fmt.Errorf("NATS has no stream %s for this user; give the URLs and credentials that the nodes had", stream)
		case time.Now().After(giveUp):
			return fmt.Errorf("stream %s cannot be read: %w", stream, errors.Join(err, l.js.Conn().LastError()))
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryPause):
		}
	}
}

// state describes a stream, with a count for each subject that matches a filter, if there is one. Its leader must have
// heard from most replicas within the Silence, since one that has been cut off goes on answering without the latest messages.
func (l leaders) state(ctx context.Context, stream, filter string) (jetstream.StreamState, error) {
	var info *jetstream.StreamInfo
	err := l.ask(ctx, stream, func(ctx context.Context) error {
		s, err := l.js.Stream(ctx, stream)
		if err != nil {
			return err
		}
		if info = s.CachedInfo(); !hasQuorum(info) {
			return errors.New("it has no leader that most of its replicas follow")
		}
		return nil
	})
	if err != nil {
		return jetstream.StreamState{}, err
	}
	if version := info.Config.Metadata["warren.format"]; version != strconv.Itoa(format) {
		return jetstream.StreamState{}, fmt.Errorf("stream %s has format %q, and not %d", stream, version, format)
	}
	if filter == "" {
		return info.State, nil
	}
	err = l.ask(ctx, stream, func(ctx context.Context) error {
		s, err := l.js.Stream(ctx, stream)
		if err == nil {
			info, err = s.Info(ctx, jetstream.WithSubjectFilter(filter))
		}
		return err
	})
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return info.State, nil
}

func hasQuorum(info *jetstream.StreamInfo) bool {
	if info.Config.Replicas <= 1 {
		return true
	}
	if info.Cluster == nil || info.Cluster.Leader == "" {
		return false
	}
	following := 1
	for _, replica := range info.Cluster.Replicas {
		if replica.Current && replica.Active < Silence {
			following++
		}
	}
	return following > info.Config.Replicas/2
}

// A message is one that a stream has stored. The names in JSON are those of JetStream's API.
type message struct {
	Sequence uint64 `json:"seq"`
	Data     []byte `json:"data"`
}

// next returns a subject's first message after a sequence, or zero if there is none. The client's own calls would ask any replica.
func (l leaders) next(ctx context.Context, stream, subject string, after uint64) (m message, err error) {
	request, err := json.Marshal(map[string]any{"next_by_subj": subject, "seq": after + 1})
	if err != nil {
		return m, err
	}
	err = l.ask(ctx, stream, func(ctx context.Context) error {
		reply, err := l.js.Conn().RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET."+stream, request)
		if err != nil {
			return err
		}
		var answer struct {
			Message message
			Error   *jetstream.APIError
		}
		if err := json.Unmarshal(reply.Data, &answer); err != nil {
			return err
		}
		if answer.Error != nil && answer.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
			return answer.Error
		}
		m = answer.Message
		return nil
	})
	return m, err
}
