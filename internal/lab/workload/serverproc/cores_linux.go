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

// Confine holds the child to one core, and from then on this process to the others.
// It returns how many this process has. The child should have been given GOMAXPROCS=1.
//
// With share, this process keeps them all, but runs only when nothing else wants to.
// The calling goroutine keeps its thread, and that thread its priority, which only
// root could win back. So later children must be started from there.
func (p *Process) Confine(share bool) (cores int, err error) {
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
	if err := holdTo(p.cmd.Process.Pid, &its); err != nil {
		return 0, err
	}
	if share {
		return ours.Count(), GiveWay()
	}
	ours.Clear(core - 1)
	runtime.GOMAXPROCS(ours.Count())
	return ours.Count(), holdTo(os.Getpid(), &ours)
}

func holdTo(pid int, cores *unix.CPUSet) error {
	return eachThread(pid, func(id int) error { return unix.SchedSetaffinity(id, cores) })
}

// GiveWay leaves this process only the time that no other wants, but for the calling goroutine.
func GiveWay() error {
	runtime.LockOSThread()
	caller := unix.Gettid()
	return eachThread(os.Getpid(), func(id int) error {
		if id == caller {
			return nil
		}
		const nicest = 19 // anything less is refused to a process that is already so nice
		return unix.SchedSetAttr(id, &unix.SchedAttr{Policy: unix.SCHED_IDLE, Nice: nicest}, 0)
	})
}

// eachThread changes how all a process's threads are scheduled. A new thread
// takes after its parent, so it goes round until it finds none that it has not set.
func eachThread(pid int, change func(id int) error) error {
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
				set[id], err = true, change(id)
			}
			if err != nil && !errors.Is(err, unix.ESRCH) { // it may have ended
				return fmt.Errorf("scheduling process %d: %w", pid, err)
			}
		}
	}
	return nil
}
