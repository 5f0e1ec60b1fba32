// Package need is how a test says what it needs, and decides whether one that needs more than Go runs, skips or fails.
//
// With Go alone, every test passes or skips. When CI=true, a test that lacks something
// fails instead, so that nothing goes untested unnoticed.
package need

import (
	"flag"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
)

// Labs reports whether the labs are to run: when WARREN_LABS=1 or CI=true, and never under -short.
// A TestMain must parse the flags first.
func Labs() bool {
	return !testing.Short() && (os.Getenv("WARREN_LABS") == "1" || inCI())
}

// Lab skips a test unless the labs are to run. A lab is slow by nature: it drives a browser,
// another toolchain or real NATs, or waits for real processes to time out. The reason completes "it ...".
func Lab(t testing.TB, reason string) {
	t.Helper()
	if !Labs() {
		t.Skipf("this lab runs with WARREN_LABS=1 and without -short, as it %s", reason)
	}
}

// Present skips a test, or in CI fails it, if looking for what it needs gave an error.
func Present(t testing.TB, what string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	stop := t.Skipf
	if inCI() {
		stop = t.Fatalf
	}
	stop("this test needs %s: %v", what, err)
}

// Programs is Present for programs on the PATH.
func Programs(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := exec.LookPath(name)
		Present(t, name, err)
	}
}

// Overlap is for the TestMain of a package whose tests mostly wait for real time. It lets at least six
// parallel tests run at once, however few the cores, unless -parallel is given. It does nothing under the
// race detector, where the same tests are short of CPU.
func Overlap() {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return
	}
	_ = flag.Set("test.parallel", strconv.Itoa(max(6, runtime.GOMAXPROCS(0)))) // it is a number
}

func inCI() bool { return os.Getenv("CI") == "true" }
