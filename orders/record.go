package orders

import (
	"fmt"
	"io"

	"github.com/warren/warren/internal/core/room/turn/recording"
)

// A recorder is a match's recording, if it has one.
type recorder struct {
	writer  *recording.Writer
	begun   bool  // it has a snapshot for its turns to start from
	stopped error // why the last one stopped, until Record has returned that
}

// Record writes the match to a file for [Rules.Replay], from the present turn on.
// It writes inside Update, and the recording is whole after each, so it needs no closing.
//
// A write that fails stops the recording but not the match. The error is logged,
// and returned by the next call of Record, which then does nothing else. Record(nil)
// stops recording; another writer takes the place of the first.
//
// Replay notices any cut in a recording that was written straight to an [os.File]
// or a [bytes.Buffer]. In any other, a cut exactly between turns leaves a shorter recording.
func (m *Match) Record(to io.Writer) error {
	m.flushRecording()
	if err := m.takeRecordingError(); err != nil || to == nil {
		m.writer = nil
		return err
	}
	if err := m.Err(); err != nil {
		return err
	}
	definitions, err := m.definitions()
	if err != nil {
		return err
	}
	m.recorder = recorder{writer: recording.NewWriter(to)}
	m.writer.Add(recording.Frame{Kind: recording.Rules, Data: definitions.Marshal()})
	m.beginRecording()
	m.flushRecording()
	return m.takeRecordingError()
}

func (r *recorder) takeRecordingError() (err error) {
	err, r.stopped = r.stopped, nil
	return err
}

// beginRecording gives a new recording its first snapshot, as soon as the simulation holds a whole turn.
func (m *Match) beginRecording() {
	if m.writer == nil || m.begun || !m.settled {
		return
	}
	if snapshot, err := save(m.rules.Name, m.sim); err != nil {
		m.stopRecording(err)
	} else {
		m.recordState(m.Turn(), snapshot, false)
	}
}

func (r *recorder) recordState(number uint64, snapshot []byte, repair bool) {
	kind := recording.State
	if repair && r.begun {
		kind = recording.Repair
	}
	r.begun = true
	r.record(recording.Frame{Kind: kind, Number: number, Data: snapshot})
}

func (r *recorder) record(f recording.Frame) {
	if r.writer != nil && r.begun {
		r.writer.Add(f)
	}
}

func (m *Match) flushRecording() {
	if m.writer == nil {
		return
	}
	if err := m.writer.Flush(); err != nil {
		m.stopRecording(fmt.Errorf("warren: recording the match of %q at turn %d: %w", m.rules.Name, m.Turn(), err))
	}
}

func (m *Match) stopRecording(err error) {
	m.writer, m.stopped = nil, err
	m.seat.room.Logger.Warn("warren: a recording has stopped", "room", m.seat.room.Name, "error", err)
}
