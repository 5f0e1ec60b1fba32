package csharp_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/server"
)

const unityPackage = "io.github.warren.warren-0.1.0.tgz"

// freshProject is as "dotnet new console" makes it, but strict. The examples do not assign all of their fields.
const freshProject = `<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <LangVersion>9</LangVersion>
    <Nullable>enable</Nullable>
    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>
    <NoWarn>CS0649;CS1998</NoWarn>
  </PropertyGroup>
</Project>`

// statements gives an example that is not a whole file the names that it may use.
const statements = `using System;
using Warren;
static class Example%d
{
    public static async System.Threading.Tasks.Task Run(string url, string jwt, Room room, Entity<Goblin> goblin)
    {
%s    }
}`

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

// goblin is that of the client in docs/csharp.md.
type goblin struct {
	Pos    warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Facing float64     `warren:"motion,angle,bits=8"`
	HP     int         `warren:"min=0,max=1023"`
}

// buildExamples builds the code in some docs, and one more file, as out/Fresh.dll in a new project that installs the package.
func buildExamples(t *testing.T, docs, more string) (dir string) {
	packed, dir := must(t, feed), t.TempDir()
	files := map[string]string{"Fresh.csproj": freshProject, "Engines.cs": read(t, "testdata/Engines.cs"), filepath.Base(more): read(t, more)}
	for i, block := range regexp.MustCompile("(?s)```csharp\n(.*?)```").FindAllStringSubmatch(docs, -1) {
		code := block[1]
		if !strings.HasPrefix(code, "using ") {
			code = fmt.Sprintf(statements, i, code)
		}
		files[fmt.Sprintf("Example%d.cs", i)] = code
	}
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for _, args := range [][]string{{"add", "package", "Warren", "--source", packed}, {"build", "--no-restore", "--verbosity", "quiet", "--output", "out"}} {
		must(t, func() (string, error) { return run(dir, "dotnet", args...) })
	}
	return dir
}

func TestAnEnginesScriptThatEndsWhileJoiningGivesUpItsSeat(t *testing.T) {
	t.Parallel()
	needDotnet(t)
	docs := strings.NewReplacer(`"ws://127.0.0.1:7450"`, "Scripts.Url", `"friday"`, "Scripts.RoomName").Replace(read(t, "../../docs/engines.md"))
	dir := buildExamples(t, docs, "testdata/Scripts.cs")
	must(t, func() (string, error) { return run(dir, "dotnet", "out/Fresh.dll", startServer(t, server.Config{})) })
}

func TestAFreshProjectCompilesTheDocsAndPlays(t *testing.T) {
	t.Parallel()
	needDotnet(t)
	dir := buildExamples(t, read(t, "../../docs/csharp.md")+read(t, "../../docs/engines.md"), "package/Editor/Reloading.cs")

	url, game := startServer(t, server.Config{}), warren.NewGame("caves")
	goblins := warren.DefineKind[goblin](game, "goblin", warren.KindOptions{Unscoped: true})
	room, err := warren.Join(t.Context(), url, game, warren.JoinOptions{Room: "tuesday"})
	check(t, err)
	defer func() { _ = room.Leave() }()
	_, err = goblins.Spawn(room, goblin{Pos: warren.Vec2{X: 1.5, Y: 2}, HP: 7})
	check(t, err)

	var printed strings.Builder
	var farthest float64
	ended := start(command(t.Context(), dir, "dotnet", "out/Fresh.dll", url), &printed)
	for frames := time.Tick(10 * time.Millisecond); ended != nil; {
		select {
		case err := <-ended:
			check(t, err)
			ended = nil
		case <-frames:
			check(t, room.Update())
			for e := range goblins.All(room) {
				farthest = max(farthest, e.Value().Pos.X)
			}
		}
	}
	if out := printed.String(); farthest < 2 || !strings.Contains(out, "has 7 HP") || !strings.Contains(out, "drawn at (1.5, 2)") {
		t.Errorf("Go saw the C# goblin get to %v, and C# printed:\n%s", farthest, out)
	}
}

func TestTheUnityPackageHasTheSourcesAndAMetaForEachFile(t *testing.T) {
	t.Parallel()
	needDotnet(t)
	packed, dir := must(t, feed), t.TempDir()
	must(t, func() (string, error) { return run(dir, "tar", "-xf", filepath.Join(packed, unityPackage)) })
	root, guids := filepath.Join(dir, "package"), map[string]string{}
	check(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == root || strings.HasSuffix(path, ".meta") {
			return err
		}
		guid := regexp.MustCompile(`(?m)^guid: [0-9a-f]{32}$`).FindString(read(t, path+".meta"))
		if guid == "" || guids[guid] != "" {
			t.Errorf("%s has %q, which is no GUID or is that of %q", path, guid, guids[guid])
		}
		guids[guid] = path
		return nil
	}))
	check(t, filepath.WalkDir("package", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && read(t, path) != read(t, filepath.Join(dir, path)) {
			t.Errorf("%s is not packed as it is", path)
		}
		return err
	}))
	plugins, _ := filepath.Glob(filepath.Join(root, "Plugins/linux-*/libwarren.so.meta"))
	if len(plugins) != 1 || !strings.Contains(read(t, plugins[0]), "Standalone: Linux64") {
		t.Errorf("the native library's settings are in %q", plugins)
	}
}
