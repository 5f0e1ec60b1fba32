package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// saveDefinitions writes those of a game with a purse of one field, and a kind that has a step.
func saveDefinitions(t *testing.T, field string) string {
	path := filepath.Join(t.TempDir(), "caves.json")
	text := fmt.Sprintf(`{"warrenDefinitions": 1, "game": "caves", "kinds": [{"name": "bolt", "stepped": true}], "objects": [{"name": "purse", "fields": [{%s}]}]}`, field)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDiffHasAStatusForCI(t *testing.T) {
	t.Parallel()
	small, large := saveDefinitions(t, `"name": "Gold", "type": "uint8"`), saveDefinitions(t, `"name": "Gold", "type": "int"`)
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"--live", small, small}, 0, "can share a room"},
		{[]string{small, large}, 0, "cannot share a room"},
		{[]string{"--live", small, large}, 3, "Saves show as they were stored"},
		{[]string{large, small}, 3, "purse.Gold: a stored value above 255 shows as 255"},
		{[]string{small, "main.go"}, 1, "main.go: line 1: this is not JSON"},
	} {
		stdout, stderr, err := finish(t, append([]string{"diff"}, c.args...)...)
		status := 0
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			status = exit.ExitCode()
		}
		if status != c.status || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("warren diff %q: status %d, printed %q and %q; want %d and %q", c.args, status, stdout, stderr, c.status, c.want)
		}
	}
}

func TestGenerateLeavesAGamesOwnFilesAlone(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "My Caves")
	in := func(name string) string { return filepath.Join(dir, name) }
	holds := func(name, want string) {
		t.Helper()
		if text, err := os.ReadFile(in(name)); !strings.Contains(string(text), want) {
			t.Errorf("%s holds %q with error %v, want %q in it", name, text, err, want)
		}
	}
	generate := func(field string, args ...string) (stderr string) {
		_, stderr, _ = finish(t, append([]string{"generate", saveDefinitions(t, field)}, args...)...)
		return stderr
	}
	const gold, gems = `"name": "gold", "type": "int"`, `"name": "gems", "type": "int"`

	generate(gold, in("defs.go"), in("defs.ts"), in("Defs.cs"))
	holds("defs.go", "package mycaves")
	holds("defs_code.go", "func stepBolt(")
	holds("defs.code.ts", "export function stepBolt(")
	holds("Defs.Code.cs", "void StepBolt(")

	const finished = "package mycaves // finished"
	if err := os.WriteFile(in("defs_code.go"), []byte(finished), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, stderr := range map[string]string{
		"did not write":        generate(gems, in("defs.go"), in("defs_code.go")),
		".go, .ts or .cs":      generate(gems, in("defs.go"), in("defs.rs")),
		"name of a Go package": generate(gems, in("defs.go"), "--package=func"),
		"a C# namespace":       generate(gems, in("defs.go"), in("Defs.cs"), "--namespace=A..B"),
		"has a comma":          generate(`"name": "a,b", "type": "int"`, in("defs.go")),
	} {
		if !strings.Contains(stderr, want) {
			t.Errorf("it printed %q, want %q", stderr, want)
		}
	}
	holds("defs.go", "Gold int")

	generate(gems, in("defs.go"))
	holds("defs.go", "Gems int")
	holds("defs_code.go", finished)
}
