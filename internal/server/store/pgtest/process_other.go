//go:build !unix

package pgtest

import (
	"os"
	"os/exec"
)

func confine(*exec.Cmd) error { return nil }

func give(string) error { return nil }

func crash(p *os.Process) error { return p.Kill() }
