package serverproc

import (
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestBotsThatShareACoreGiveWayAndTheNextServerDoesNot(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("it needs two cores")
	}
	for range 2 {
		p, err := Start(exec.Command("sh", "-c", "echo {}; exec cat"))
		if err != nil {
			t.Fatal(err)
		}
		if cores, err := p.Confine(true); err != nil || cores != runtime.NumCPU() {
			t.Errorf("the bots have %d cores of %d: %v", cores, runtime.NumCPU(), err)
		}
		var its unix.CPUSet
		if err := unix.SchedGetaffinity(p.cmd.Process.Pid, &its); err != nil || its.Count() != 1 {
			t.Errorf("the server has %d cores: %v", its.Count(), err)
		}
		bot := make(chan bool)
		go func() { bot <- givesWay(t, 0) }()
		if server, bot := givesWay(t, p.cmd.Process.Pid), <-bot; server || !bot {
			t.Errorf("giving way: the server %v, a bot %v", server, bot)
		}
		if err := p.Stop(); err != nil {
			t.Error(err)
		}
	}
}

func givesWay(t *testing.T, thread int) bool {
	attr, err := unix.SchedGetAttr(thread, 0)
	if err != nil {
		t.Error(err)
	}
	return err == nil && attr.Policy == unix.SCHED_IDLE
}
