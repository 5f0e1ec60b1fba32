package main

import (
	"debug/elf"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/server"
)

func TestMembersInCPlayTogether(t *testing.T) {
	needC(t)
	_, err := finish(command(t, compile(t, "rooms.c", true), startServer(t, server.Config{})))
	must(t, err)
}

func TestMisuseGetsAnError(t *testing.T) {
	needC(t)
	_, err := finish(command(t, compile(t, "misuse.c", true)))
	must(t, err)
	misuse := read(t, "testdata/misuse.c")
	for _, name := range declared(t, `WARREN_API int32_t (\w+)\(`) {
		if name != "warren_shutdown" && !strings.Contains(misuse, "FAILS("+name+"(") {
			t.Errorf("misuse.c never makes %s fail", name)
		}
	}
}

func TestMapsKeepOrderAndScale(t *testing.T) {
	needC(t)
	_, err := finish(command(t, compile(t, "map.c", true)))
	must(t, err)
}

// declared returns the first group of each match in the headers of the library's functions.
func declared(t *testing.T, pattern string) []string {
	return append(matches(t, "warren.h", pattern), matches(t, "context.h", pattern)...)
}

func TestLibraryExportsItsHeadersAndNothingElse(t *testing.T) {
	needC(t)
	must(t, library())
	file, err := elf.Open(filepath.Join(out, "libwarren.so"))
	must(t, err)
	defer func() { _ = file.Close() }()
	symbols, err := file.DynamicSymbols()
	must(t, err)
	var got []string
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_LOCAL {
			got = append(got, s.Name)
		}
	}
	want := declared(t, `(?m)^WARREN_API .*?(\w+)\(`)
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the library exports %v, want %v", got, want)
	}
}

func TestHeaderIsStandardCAndCPlusPlus(t *testing.T) {
	needC(t, "g++")
	for _, compiler := range [][]string{{"gcc", "-xc", "-std=c99"}, {"g++", "-xc++", "-std=c++11"}} {
		must(t, run(slices.Concat(compiler, strict, []string{"-pedantic", "-Wno-unused-const-variable", "-fsyntax-only", "-I.", "testdata/game.h"})...))
	}
}

func TestTheExampleInTheDocsRuns(t *testing.T) {
	const docs = "../../docs/guides/c.md"
	needC(t)
	must(t, library())
	dir := t.TempDir()
	must(t, os.Symlink(out, filepath.Join(dir, "out")))
	must(t, os.WriteFile(filepath.Join(dir, "caves.c"), []byte(matches(t, docs, "(?s)```c\n(.*?)```")[0]), 0o600))
	cmd := command(t, "bash", "-ec", matches(t, docs, "(?s)```sh\n(gcc .*?)```")[0])
	cmd.Dir = dir
	got, err := finish(cmd)
	must(t, err)
	if want := matches(t, docs, "(?s)```text\n(.*?)```")[0]; got != want {
		t.Errorf("the example prints %q, want %q", got, want)
	}
}

func TestTheOtherExamplesInTheDocsCompile(t *testing.T) {
	needC(t)
	for _, example := range matches(t, "../../docs/guides/c.md", "(?s)```c\n(.*?)```")[1:] {
		cmd := command(t, "gcc", "-xc", "-fsyntax-only", "-Wall", "-Wno-unused", "-Werror", "-I.", "-include", "testdata/check.h", "-include", "signal.h", "-include", "threads.h", "-")
		cmd.Stdin = strings.NewReader(example)
		_, err := finish(cmd)
		must(t, err)
	}
}

func TestHostsSignalsStayOnItsOwnStacks(t *testing.T) {
	needC(t)
	must(t, library())
	host := filepath.Join(t.TempDir(), "host")
	must(t, run(append([]string{"gcc", "-pthread", "-rdynamic", "-I.", "-o", host, "testdata/signals.c", "-ldl"}, strict...)...))
	_, err := finish(command(t, host, filepath.Join(out, "libwarren.so")))
	must(t, err)
}

var compare = flag.Int("compare", 0, "stress Mono this many times with the library, and with a Go library that has no shim")

func TestBoehmsCollectorSurvives(t *testing.T) {
	needC(t, "mcs", "mono-boehm")
	must(t, library())
	dir := t.TempDir()
	stress := filepath.Join(dir, "Stress.exe")
	must(t, run("mcs", "-out:"+stress, "testdata/Stress.cs"))
	failures := func(libraries string) (errs []error) {
		for range max(*compare, 1) {
			cmd := command(t, "mono-boehm", stress)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "LD_LIBRARY_PATH="+libraries, "MONO_DEBUG=no-gdb-backtrace")
			if _, err := finish(cmd); err != nil {
				errs = append(errs, err)
			}
		}
		return errs
	}
	if *compare > 0 {
		plain := t.TempDir()
		must(t, run("go", "build", "-buildmode=c-shared", "-buildvcs=false", "-o", filepath.Join(plain, "libwarren.so"), "./testdata/plain"))
		t.Logf("with no shim, %d of %d runs failed", len(failures(plain)), *compare)
	}
	if errs := failures(out); len(errs) > 0 {
		t.Fatalf("with the shim, %d runs failed; the first: %v", len(errs), errs[0])
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

// matches returns the first group of each match in a file, of which there must be one.
func matches(t *testing.T, name, pattern string) (groups []string) {
	t.Helper()
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, name), -1) {
		groups = append(groups, m[1])
	}
	if groups == nil {
		t.Fatalf("%s has nothing that matches %q", name, pattern)
	}
	return groups
}
