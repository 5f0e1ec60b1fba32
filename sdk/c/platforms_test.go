package main

import (
	"debug/elf"
	"debug/macho"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/server"
)

// crossBuild builds the library for a target, and returns the folder that it is in.
func crossBuild(t *testing.T, target string) string {
	dir := t.TempDir()
	must(t, run("./build", dir, target))
	return filepath.Join(dir, target)
}

// playEmulated has the twin of TestCPlaysWithGo play in each shape of room. The last of emulator's words is the program, built here.
func playEmulated(t *testing.T, system, arch, library string, emulator ...string) {
	must(t, run("env", "GOOS="+system, "GOARCH="+arch, "./cc", "-pthread", "-I.", "-o", emulator[len(emulator)-1], "testdata/twin.c", library))
	url := startServer(t, server.Config{})
	for name, mode := range map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub} {
		t.Run(name, func(t *testing.T) {
			room, err := warren.Join(t.Context(), url, game, warren.JoinOptions{Room: name, Name: "gopher", Settings: warren.Settings{Mode: mode}})
			must(t, err)
			defer func() { _ = room.Leave() }()
			playBeside(t, command(t, emulator[0], append(emulator[1:], url, name)...), room, playTwin(t, room))
		})
	}
}

func TestTheWindowsLibraryPlaysUnderWine(t *testing.T) {
	needC(t, "zig", "wine", "wineserver")
	dir, prefix := crossBuild(t, "windows-amd64"), t.TempDir()
	// Wine's helpers stay for a while, and would hold the test's pipes, so they are started first and with none.
	wine := []string{"env", "WINEPREFIX=" + prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", "DISPLAY="}
	quietly := func(args ...string) error { return exec.Command(wine[0], slices.Concat(wine[1:], args)...).Run() }
	must(t, quietly("wineserver", "--persistent=120"))
	t.Cleanup(func() { must(t, quietly("sh", "-c", "wineserver --kill; wineserver --wait")) }) // only that of this prefix
	must(t, quietly("wine", "wineboot", "--init"))
	lacking := filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll")
	if _, err := os.Stat(lacking); err != nil {
		must(t, run("env", "GOOS=windows", "GOARCH=amd64", "./cc", "-shared", "-o", lacking, "testdata/bcryptprimitives.c", "-lws2_32"))
	}
	playEmulated(t, "windows", "amd64", filepath.Join(dir, "warren.lib"), append(wine, "wine", filepath.Join(dir, "twin.exe"))...)
}

func TestTheArmLibraryPlaysUnderQemu(t *testing.T) {
	const root = "/usr/aarch64-linux-gnu"
	needC(t, "zig", "qemu-aarch64")
	_, err := os.Stat(root + "/lib/libc.so.6")
	need.Present(t, "Debian's libc6-arm64-cross", err)
	dir := crossBuild(t, "linux-arm64")
	library := filepath.Join(dir, "libwarren.so")
	checkPortable(t, library)
	playEmulated(t, "linux", "arm64", library, "qemu-aarch64", "-L", root, "-E", "LD_LIBRARY_PATH="+dir, filepath.Join(dir, "twin"))
}

func TestTheLinuxLibraryLoadsOnOldSystemsAndStaysLoaded(t *testing.T) {
	needC(t, "zig")
	must(t, library())
	checkPortable(t, filepath.Join(out, "libwarren.so"))
}

func checkPortable(t *testing.T, library string) {
	file, err := elf.Open(library)
	must(t, err)
	defer func() { _ = file.Close() }()
	imports, err := file.ImportedSymbols()
	must(t, err)
	for _, symbol := range imports {
		minor, _, _ := strings.Cut(strings.TrimPrefix(symbol.Version, "GLIBC_2."), ".")
		if n, err := strconv.Atoi(minor); err != nil || n > 17 {
			t.Errorf("%s is of %q, want glibc 2.17 or older", symbol.Name, symbol.Version)
		}
	}
	if flags, err := file.DynValue(elf.DT_FLAGS_1); err != nil || len(flags) != 1 || elf.DynFlag1(flags[0])&elf.DF_1_NODELETE == 0 {
		t.Errorf("the flags are %x (%v), so dlclose would unload Go", flags, err)
	}
}

// It cannot be run here. Go calls the system directly on macOS, so the linker decides whether the shim comes between.
func TestTheMacLibraryIsLinkedThroughTheShim(t *testing.T) {
	needC(t, "zig")
	file, err := macho.Open(filepath.Join(crossBuild(t, "darwin-arm64"), "libwarren.dylib"))
	must(t, err)
	defer func() { _ = file.Close() }()
	imports, err := file.ImportedSymbols()
	must(t, err)
	for name, want := range map[string]bool{"_sigaction": false, "_pthread_create": false, "_dlsym": true, "_SecTrustEvaluateWithError": true} {
		if slices.Contains(imports, name) != want {
			t.Errorf("whether it imports %s is %t, want %t", name, !want, want)
		}
	}
	libraries, err := file.ImportedLibraries()
	must(t, err)
	for _, library := range libraries {
		if !strings.HasPrefix(library, "/usr/lib/") && !strings.HasPrefix(library, "/System/") {
			t.Errorf("it needs %s, which is not part of macOS", library)
		}
	}
}

func TestACrashIsReportedByWhoeverCausedIt(t *testing.T) {
	needC(t)
	must(t, library())
	dir := t.TempDir()
	must(t, run(append([]string{"gcc", "-rdynamic", "-I.", "-o", filepath.Join(dir, "crash"), "testdata/crash.c", "-ldl"}, strict...)...))
	for how, want := range map[string][]string{
		"handled": {"(games_fault+", "(games_frame+", "(main+"},
		"bare":    {"signal: segmentation fault"},
		"inside":  {"panic: runtime error: invalid memory address", "main.wrGoCall"},
	} {
		cmd := command(t, filepath.Join(dir, "crash"), filepath.Join(out, "libwarren.so"), how)
		cmd.Dir = dir
		printed, err := finish(cmd)
		for _, text := range want {
			if err == nil || !strings.Contains(err.Error(), text) {
				t.Errorf("%s: want %q in: %v", how, text, err)
			}
		}
		if how != "inside" && strings.Contains(printed, "goroutine") {
			t.Errorf("%s: Go has taken the game's crash for its own:\n%s", how, printed)
		}
	}
}
