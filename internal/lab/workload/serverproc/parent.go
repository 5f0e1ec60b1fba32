// Package serverproc runs a server in a child process, so that the CPU time
// and memory that a benchmark reports are the server's own. A process
// of trusted masters is measured in the same way.
//
// The child writes its URLs, answers each question on its standard input,
// and stops when that input ends. So it never outlives its parent.
package serverproc

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// The questions, each a line.
const (
	askUsage  = "usage"
	askCensus = "census"
)

// urls are the child's first words.
type urls struct{ Members, Console string }

// usage is what a process has used since it began.
type usage struct {
	CPU    time.Duration
	Memory uint64 // peak resident bytes
}

// A Process is a running child. It is not safe for concurrent use, but for URL.
type Process struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	urls     urls
}

// Start runs cmd, a program that calls Serve or Work, and waits until it is serving.
func Start(cmd *exec.Cmd) (*Process, error) {
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the server's process: %w", err)
	}
	p := &Process{cmd: cmd, requests: requests, replies: json.NewDecoder(replies)}
	if err := p.replies.Decode(&p.urls); err != nil {
		return nil, errors.Join(fmt.Errorf("the server's process gave no URL: %w", err), p.Stop())
	}
	return p, nil
}

// URL is where members join.
func (p *Process) URL() string { return p.urls.Members }

// Usage returns the child's CPU time so far and its peak resident bytes, or
// zeros on a system that does not tell.
func (p *Process) Usage() (cpu time.Duration, memory uint64, err error) {
	var u usage
	err = p.ask(askUsage, &u)
	return u.CPU, u.Memory, err
}

// Census has the child collect its garbage, and say what it still holds.
func (p *Process) Census() (c Census, err error) {
	err = p.ask(askCensus, &c)
	return c, err
}

// Held is the live and the resident bytes of a Census.
func (p *Process) Held() (heap, resident uint64, err error) {
	c, err := p.Census()
	return c.Heap, c.Resident, err
}

func (p *Process) ask(question string, answer any) error {
	_, err := fmt.Fprintln(p.requests, question)
	if err == nil {
		err = p.replies.Decode(answer)
	}
	if err != nil {
		return fmt.Errorf("asking the server's process for its %s: %w", question, err)
	}
	return nil
}

// Stop shuts the server down and waits for its process to end.
func (p *Process) Stop() error {
	if err := errors.Join(p.requests.Close(), p.cmd.Wait()); err != nil {
		return fmt.Errorf("the server's process: %w", err)
	}
	return nil
}
