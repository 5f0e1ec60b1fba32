//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"sync"
	"syscall"
)

// runner is whom PostgreSQL runs as, since it refuses root: nobody, or nil if this user will do.
var runner = sync.OnceValues(func() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid) // on Unix they are numbers
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
})

// confine has a command run as the runner.
func confine(cmd *exec.Cmd) error {
	who, err := runner()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: who}
	return err
}

// give makes a file the runner's.
func give(path string) error {
	who, err := runner()
	if who == nil {
		return err
	}
	return os.Chown(path, int(who.Uid), int(who.Gid))
}

// crash has every process of the server exit at once, so that it must recover from its log.
func crash(p *os.Process) error { return p.Signal(syscall.SIGQUIT) }
