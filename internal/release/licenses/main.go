// Command licenses prints the licences of all the others' code that a package links, on the platforms given.
//
//	licenses [-cgo] PACKAGE OS/ARCH...
//
// It fails if a module has none, so that nothing is shipped without.
package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// runtimes has the licences of what a C compiler links unasked, which its installation need not have.
//
//go:embed runtimes
var runtimes embed.FS

var noticeName = regexp.MustCompile(`(?i)^(.*[-_])?((un)?licen[cs]es?|copying|copyright|notice|patents)([-_][\w-]+)?(\.(md|txt))?$`)

// notices are texts by their titles.
type notices map[string][]byte

// A listed is a package as "go list" tells of it.
type listed struct {
	Dir, Root string
	Module    *struct {
		Path, Version, Dir string
		Main               bool
	}
}

func main() {
	log.SetFlags(0)
	cgo := flag.Bool("cgo", false, "the package is built with a C compiler")
	flag.Parse()
	if flag.NArg() < 2 {
		log.Fatal("usage: licenses [-cgo] PACKAGE OS/ARCH...")
	}
	found := notices{}
	for _, platform := range flag.Args()[1:] {
		if err := found.addLinked(flag.Arg(0), platform, *cgo); err != nil {
			log.Fatal("licenses: ", err)
		}
	}
	if _, err := os.Stdout.Write(found.text()); err != nil {
		log.Fatal("licenses: ", err)
	}
}

func (n notices) addLinked(pkg, platform string, cgo bool) error {
	system, arch, _ := strings.Cut(platform, "/")
	list := exec.Command("go", "list", "-deps", "-json=Dir,Root,Module", pkg)
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"), os.Stderr
	if cgo {
		list.Env = append(list.Env, "CGO_ENABLED=1")
		n.addRuntime("Zig's compiler runtime", "zig.txt")
		if system == "windows" {
			n.addRuntime("mingw-w64", "mingw-w64.txt")
			n.addRuntime("mingw-w64's winpthreads", "winpthreads.txt")
		}
	}
	out, err := list.Output()
	if err != nil {
		return fmt.Errorf("listing what %s links on %s: %w", pkg, platform, err)
	}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
		var p listed
		if err := packages.Decode(&p); err != nil {
			return err
		}
		switch {
		case p.Module == nil:
			err = n.addPackage("Go", p.Root, p.Dir)
		case !p.Module.Main:
			err = n.addPackage(p.Module.Path+" "+p.Module.Version, p.Module.Dir, p.Dir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n notices) addRuntime(title, file string) {
	n[title], _ = runtimes.ReadFile("runtimes/" + file) // it is embedded
}

// addPackage adds the notices in a package's folder and in those above it, as far as its module's root.
func (n notices) addPackage(module, root, dir string) error {
	licensed := false
	for ; len(dir) >= len(root); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.IsDir() || !noticeName.MatchString(entry.Name()) {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			if n[module+": "+filepath.ToSlash(path[len(root)+1:])], err = os.ReadFile(path); err != nil {
				return err
			}
			licensed = true
		}
	}
	if !licensed {
		return fmt.Errorf("%s has no licence file in %s", module, root)
	}
	return nil
}

func (n notices) text() []byte {
	text := []byte("Warren's own licence is in LICENSE. It is built with the work of others, under these terms.\n")
	rule := strings.Repeat("=", 80)
	for _, title := range slices.Sorted(maps.Keys(n)) {
		text = fmt.Appendf(text, "\n%s\n%s\n%s\n\n%s\n", rule, title, rule, bytes.TrimSpace(n[title]))
	}
	return text
}
