// Package page reads a JetStream stream a page at a time, by direct gets, which unlike a consumer write nothing.
//
// Any replica may answer, so what is read may be behind. Making sure that it is not is left to the caller.
package page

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

// MaxMessages and maxBytes bound what a read holds in flight.
const MaxMessages, maxBytes = 1024, 1 << 20

// A Message is one that a stream has stored. The names in JSON are those of JetStream's API.
type Message struct {
	Subject  string    `json:"subject"`
	Sequence uint64    `json:"seq"`
	Time     time.Time `json:"time"` // by the clock of the stream's leader
	Data     []byte    `json:"data"`
}

// Read returns the next messages on some subjects that follow a sequence, in order, and whether there are more.
func Read(ctx context.Context, conn *nats.Conn, stream, subjects string, after uint64) (page []Message, more bool, err error) {
	request, err := json.Marshal(map[string]any{"seq": after + 1, "next_by_subj": subjects, "batch": MaxMessages, "max_bytes": maxBytes})
	if err != nil {
		return nil, false, err
	}
	replies := make(chan *nats.Msg, MaxMessages+1) // a page, and its end
	inbox, err := conn.ChanSubscribe(conn.NewInbox(), replies)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = inbox.Unsubscribe() }() // which fails only once the connection has
	if err := conn.PublishRequest(jetstream.DefaultAPIPrefix+"DIRECT.GET."+stream, inbox.Subject, request); err != nil {
		return nil, false, err
	}
	for previous := "0"; ; {
		var reply *nats.Msg
		select {
		case reply = <-replies:
		case <-ctx.Done():
			return nil, false, ctx.Err()
		}
		switch status := reply.Header.Get("Status"); {
		case status == "404":
			return nil, false, nil
		case status != "" && status != "204":
			return nil, false, fmt.Errorf("NATS answered a read with %s %s", status, reply.Header.Get("Description"))
		case reply.Header.Get(jetstream.LastSequenceHeader) != previous:
			return nil, false, errors.New("part of a read was lost on its way from NATS")
		case status == "204": // the end of the page
			return page, reply.Header.Get("Nats-Num-Pending") != "0", nil
		}
		previous = reply.Header.Get(jetstream.SequenceHeader)
		sequence, sequenceErr := strconv.ParseUint(previous, 10, 64)
		stored, timeErr := time.Parse(time.RFC3339Nano, reply.Header.Get(jetstream.TimeStampHeaer))
		if err := errors.Join(sequenceErr, timeErr); err != nil {
			return nil, false, err
		}
		page = append(page, Message{reply.Header.Get(jetstream.SubjectHeader), sequence, stored, reply.Data})
	}
}
