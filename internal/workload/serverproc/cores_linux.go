package serverproc

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// allowedCores are those that this process could use before it gave one away.
var allowedCores = sync.OnceValues(func() (set unix.CPUSet, err error) {
	err = unix.SchedGetaffinity(0, &set)
	return set, err
})

// Confine holds the child to one core, and from then on this process to the
// others, whose number it returns. The child should have been given GOMAXPROCS=1.
func (p *Process) Confine() (others int, err error) {
	ours, err := allowedCores()
	if err != nil {
		return 0, fmt.Errorf("finding this process's cores: %w", err)
	}
	if ours.Count() < 2 {
		return 0, errors.New("this process may use only one core, and the server and the bots each need their own")
	}
	// The last is furthest from core 0, which takes most of a machine's interrupts.
	core := 0
	for seen := 0; seen < ours.Count(); core++ {
		if ours.IsSet(core) {
			seen++
		}
	}
	var its unix.CPUSet
	its.Set(core - 1)
	ours.Clear(core - 1)
	runtime.GOMAXPROCS(ours.Count())
	return ours.Count(), errors.Join(confine(p.cmd.Process.Pid, &its), confine(os.Getpid(), &ours))
}

// confine sets the cores of all a process's threads. A new thread has those
// of its parent, so it goes round until it finds none that it has not set.
func confine(pid int, cores *unix.CPUSet) error {
	set := map[int]bool{}
	for before := -1; len(set) > before; {
		before = len(set)
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		if err != nil {
			return err
		}
		for _, thread := range threads {
			id, err := strconv.Atoi(thread.Name())
			if err == nil {
				set[id], err = true, unix.SchedSetaffinity(id, cores)
			}
			if err != nil && !errors.Is(err, unix.ESRCH) { // it may have ended
				return fmt.Errorf("setting the cores of process %d: %w", pid, err)
			}
		}
	}
	return nil
}
