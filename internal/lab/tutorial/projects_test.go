//go:build unix

package tutorial_test

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/warren/warren/internal/lab/need"
)

// A language says what the test does otherwise than the page's reader.
type language struct {
	name string
	// needs skips the test that it is given, unless the language's tools are there.
	needs func(*testing.T)
	// native says that its package holds the native library, which is built once for all.
	native bool
	// instead has pairs: a part of the page's commands, and what stands in for it.
	instead []string
	// compile is stricter than the page.
	compile string
}

var languages = []language{
	{name: "Go", needs: func(*testing.T) {}, compile: `test -z "$(gofmt -l .)"`},
	{
		name: "TypeScript", needs: needTypeScript,
		// The build is the one that CI has made already. sdk/js's tests make it afresh, warren.js last, so a copy counts only if that is older.
		instead: []string{"(cd warren/sdk/js && npm ci && npm pack --pack-destination ../../..)", `js=$CHECKOUT/sdk/js
			until rm -rf package && mkdir package && touch began && cp -R "$js/package.json" "$js/dist" package &&
				[ "$js/dist/warren.js" -ot began ] && [ -e "$js/dist/warren.js" ]; do sleep 1; done
			tar -cf unzipped-warren-package.tgz package`},
		compile: `modules=$CHECKOUT/sdk/js/node_modules
			"$modules/.bin/tsc" --noEmit --strict --module nodenext --allowImportingTsExtensions --skipLibCheck --typeRoots "$modules/@types" --types node *.ts`,
	},
	{
		name: "C#", needs: func(t *testing.T) { needNative(t, "dotnet") }, native: true,
		instead: []string{
			"pack packages", `pack packages "$GOBIN/lib"`,
			"dotnet run", "dotnet out/gems.dll", // which spares each player a build
		},
		compile: "dotnet build --no-restore --verbosity quiet -warnaserror --output out",
	},
	{
		name: "GDScript", needs: needGodot, native: true,
		instead: []string{
			"warren/sdk/c/build lib linux-amd64", `ln -s "$GOBIN/lib"`,
			"godot --headless --import", "ulimit -c 0; godot --headless --import || true", // the page warns of its crash
			"godot play.tscn", `godot --headless -s "$CHECKOUT/internal/lab/tutorial/testdata/terminal.gd"`,
		},
		compile: `printf '[debug]\ngdscript/warnings/untyped_declaration=2\n' >>project.godot
			for script in gems.gd play.gd; do godot --headless --check-only -s $script; done`,
	},
}

func needNative(t *testing.T, programs ...string) {
	need.Lab(t, "builds the native library")
	if runtime.GOOS != "linux" || os.Getenv("CGO_ENABLED") == "0" {
		need.Present(t, "Linux and cgo", errors.ErrUnsupported)
	}
	need.Programs(t, append(programs, "bash", "gcc")...)
}

func needTypeScript(t *testing.T) {
	need.Lab(t, "packs the npm package")
	_, noModules := os.Stat("../../../sdk/js/node_modules/typescript")
	_, noBuild := os.Stat("../../../sdk/js/dist")
	noNode := exec.Command("node", "-e", "process.exit(parseInt(process.versions.node) >= 24 ? 0 : 1)").Run()
	need.Present(t, "Node 24 on the PATH, and npm ci and npm run build in sdk/js", errors.Join(noNode, noModules, noBuild))
}

func godot() (string, error) { return exec.LookPath(cmp.Or(os.Getenv("WARREN_GODOT"), "godot")) }

// needGodot skips even in CI, as sdk/godot's tests do.
func needGodot(t *testing.T) {
	needNative(t, "zip", "unzip")
	if _, err := godot(); err != nil {
		t.Skip("GODOT IS MISSING, SO THE TUTORIAL'S GDSCRIPT IS UNTESTED: put godot on the PATH, or set WARREN_GODOT")
	}
}

// newShell keeps every tool from the network and the user's home, and from leaving servers behind.
func newShell(t *testing.T) shell {
	need.Programs(t, "sh", "base64")
	checkout, err := filepath.Abs("../../..")
	must(t, err)
	home := t.TempDir()
	if program, err := godot(); err == nil {
		script := "#!/bin/sh\nXDG_DATA_HOME=$GOBIN/data XDG_CONFIG_HOME=$GOBIN/config XDG_CACHE_HOME=$GOBIN/cache exec '" + program + `' "$@"`
		must(t, os.WriteFile(filepath.Join(home, "godot"), []byte(script), 0o700))
	}
	return shell{home, []string{
		"CHECKOUT=" + checkout, "GOBIN=" + home, "PATH=" + home + ":" + os.Getenv("PATH"), "GOPROXY=off",
		"WARREN_LISTEN=127.0.0.1:0", "WARREN_CONSOLE=off",
		"npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false", "npm_config_cache=" + filepath.Join(home, "npm"),
		"DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1", "MSBuildEnableWorkloadResolver=false", "DOTNET_NOLOGO=1",
		"DOTNET_GENERATE_ASPNET_CERTIFICATE=false", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_EnableDiagnostics=0",
		"MSBUILDDISABLENODEREUSE=1", "UseSharedCompilation=false", "DOTNET_CLI_HOME=" + home, "RestoreSources=" + home,
		"RunAnalyzers=false", "CFLAGS=-O0", "GODOT_SILENCE_ROOT_WARNING=1", // the packages' own tests build them with care
		"DOTNET_TC_CallCounting=0", // a build is over before recompiling its hot code would pay
	}}
}

// inCheckout points the page's commands at this checkout, by its real path so that Go finds it compiled.
var inCheckout = strings.NewReplacer("git clone", ": git clone", "-C warren", `-C "$CHECKOUT"`, "../warren", `"$CHECKOUT"`, "warren/sdk", `"$CHECKOUT"/sdk`)

// A project is the reader's folder in one language.
type project struct {
	language
	shell
	page page
}

// commands returns what the page has the reader run in a step.
func (p project) commands(step int) string {
	script := strings.Join(p.page.texts(step, p.name, "sh"), "\n")
	return inCheckout.Replace(strings.NewReplacer(p.instead...).Replace(script))
}

// setUpProjects follows the first step, in each language that this machine can run.
func setUpProjects(t *testing.T, p page, sh shell) (projects []project) {
	buildLibrary := sync.OnceFunc(func() { sh.start(t, `"$CHECKOUT"/sdk/c/build lib linux-`+runtime.GOARCH).succeeds() })
	working := []*terminal{sh.start(t, inCheckout.Replace(p.texts(setUp, "", "sh")[0]))}
	for _, l := range languages {
		present := false
		t.Run("tools for "+l.name, func(t *testing.T) { l.needs(t); present = true })
		if !present {
			continue
		}
		if l.native {
			buildLibrary()
		}
		project := project{l, shell{t.TempDir(), sh.env}, p}
		working = append(working, project.start(t, project.commands(setUp)))
		project.dir = filepath.Join(project.dir, "gems")
		projects = append(projects, project)
	}
	for _, term := range working {
		term.succeeds()
	}
	return projects
}

// after returns compiled copies of the projects, as they are after a step.
func after(t *testing.T, step int, projects []project, url string) (copies []project) {
	var working []*terminal
	for _, p := range projects {
		from := p.dir
		p.dir = filepath.Join(filepath.Dir(from), filepath.Base(t.Name()))
		must(t, os.CopyFS(p.dir, os.DirFS(from)))
		p.page.write(t, p.dir, p.name, step, url)
		copies, working = append(copies, p), append(working, p.start(t, p.compile))
	}
	for _, term := range working {
		term.succeeds()
	}
	return copies
}
