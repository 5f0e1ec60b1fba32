package circus_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/warren/warren/internal/definitions"
	"github.com/warren/warren/internal/definitions/generate"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/sdk/internal/twin"
	"github.com/warren/warren/sdk/internal/twin/circus"
)

var update = flag.Bool("update", false, "write circus.json and what is generated from it")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheSavedAndGeneratedFilesAreCurrent(t *testing.T) {
	saved, err := source().Definitions()
	check(t, err)
	file, err := definitions.Read(saved)
	check(t, err)
	outputs := []generate.Output{{Path: "circus.json", Text: saved}}
	for _, path := range []string{"defs.go", "../../../js/test/circus/defs.ts", "../../../csharp/tests/Circus/Defs.cs"} {
		more, err := generate.For(file.Game, path, generate.Options{})
		check(t, err)
		outputs = append(outputs, more...)
	}
	for _, o := range outputs {
		if *update {
			check(t, o.Write())
		} else if text, _ := os.ReadFile(o.Path); !bytes.Equal(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), o.Text) {
			t.Errorf("%s is stale; run this test with -update", o.Path)
		}
	}
}

func TestGeneratedGoSavesTheSameDefinitions(t *testing.T) {
	want, err := source().Definitions()
	check(t, err)
	got, err := circus.Game.Definitions()
	check(t, errors.Join(err, twin.Same(got, want)))
	if !bytes.Contains(got, []byte(`{"name": "HP", "called": "Health", "type": "int", "min": 0, "max": 1023}`)) {
		t.Errorf("a renamed field has lost one of its names in\n%s", got)
	}
}

func TestOddNamesInGo(t *testing.T) {
	need.Lab(t, "builds a program")
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(`package main

import "os"

func main() {
	file, err := Game.Definitions()
	if err != nil {
		panic(err)
	}
	os.Stdout.Write(file)
}`), 0o600))
	check(t, twin.Generate(twin.Oddities, filepath.Join(dir, "defs.go"), generate.Options{}))

	// An overlay puts the program in this module.
	overlay := map[string]string{}
	for _, name := range []string{"main.go", "defs.go", "defs_code.go"} {
		overlay[filepath.Join("odd", name)] = filepath.Join(dir, name)
	}
	text, err := json.Marshal(map[string]any{"Replace": overlay})
	check(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "overlay.json"), text, 0o600)))
	program := exec.CommandContext(t.Context(), "go", "run", "-overlay", filepath.Join(dir, "overlay.json"), "./odd")
	program.Stderr = os.Stderr
	saved, err := program.Output()
	check(t, errors.Join(err, twin.Same(saved, twin.Oddities)))
}
