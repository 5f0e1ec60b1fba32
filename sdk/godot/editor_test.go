package godot_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren"
)

func TestEveryScriptCompilesWithWarningsAsErrors(t *testing.T) {
	finish(t, nil, tell(t, needGodot(t), "lint"))
}

func TestTheEditorOpensWarnsAndClosesCleanly(t *testing.T) {
	printed, err := run(godot(t.Context(), needGodot(t), "--editor", "--", "dock"))
	must(t, err)
	got := slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool { return !strings.HasPrefix(line, "DOCK") })
	want := []string{
		`DOCK WarrenEntity: hero: the scene has no property "helth", or it has no type`,
		`DOCK WarrenEntity: rotation will not be smoothed. Tag it "position" or "motion".`,
		`DOCK Lost: This node must be a child of a WarrenRoom.`,
		`DOCK Lost: Add the scenes that are kinds of entity to Scenes.`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("the editor warns of\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestTheDemoRunsWithoutComplaint(t *testing.T) {
	needGodot(t)
	project, err := install("demo")
	must(t, err)
	_, err = run(godot(t.Context(), project, "--max-fps", "60", "--quit-after", "60", "--", warren.Offline))
	must(t, err)
}

// Debian has no export templates, so the editor's own executable stands in for one.
func TestAnExportedGamePlays(t *testing.T) {
	project := needGodot(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("the export preset is for x86_64")
	}
	program, _ := engine()
	must(t, os.Symlink(program, filepath.Join(project, "template")))
	game := filepath.Join(t.TempDir(), "glade")
	_, err := run(godot(t.Context(), project, "--export-release", "Linux", game))
	must(t, err)
	must(t, os.Remove(filepath.Join(project, "template")))
	playGus(t, warren.Mesh, func(url, role string) *telling {
		cmd := command(t.Context(), game, "--headless", "--", "nodes", "url="+url, "role="+role)
		cmd.Dir = t.TempDir()
		return begin(t, cmd)
	})
}
