package csharp_test

import (
	"archive/zip"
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

// unityPackage is the path of that which has been packed into a folder.
func unityPackage(dir string) string {
	version, _ := os.ReadFile("../../cmd/warren/VERSION") // without it the path names no file
	return filepath.Join(dir, "io.github.warren.warren-"+strings.TrimSpace(string(version))+".tgz")
}

// freshProject is as "dotnet new console" makes it, but strict. The examples do not assign all of their fields.
const freshProject = `<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <LangVersion>9</LangVersion>
    <Nullable>enable</Nullable>
    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>
    <DefineConstants>UNITY_EDITOR;UNITY_IOS</DefineConstants>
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

// goblin is that of the client in docs/guides/csharp.md.
type goblin struct {
	Pos    warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Facing float64     `warren:"motion,angle,bits=8"`
	HP     int         `warren:"min=0,max=1023"`
}

// buildExamples builds the code in some docs, and the files that match some patterns, as out/Fresh.dll in a new project that installs the package.
func buildExamples(t *testing.T, docs string, patterns ...string) (dir string) {
	packed, dir := must(t, feed), t.TempDir()
	files := map[string]string{"Fresh.csproj": freshProject}
	for _, pattern := range append(patterns, "testdata/Unity.cs", "testdata/Godot.cs") {
		for _, path := range must(t, func() ([]string, error) { return filepath.Glob(pattern) }) {
			files[filepath.Base(path)] = read(t, path)
		}
	}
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
	docs := strings.NewReplacer(`"ws://127.0.0.1:7450"`, "Scripts.Url", `"friday"`, "Scripts.RoomName").Replace(read(t, "../../docs/guides/engines.md"))
	dir := buildExamples(t, docs, "testdata/Scripts.cs")
	must(t, func() (string, error) { return run(dir, "dotnet", "out/Fresh.dll", startServer(t, server.Config{})) })
}

func TestUnitysSamplePlaysAndItsBuildsAreSetUp(t *testing.T) {
	t.Parallel()
	needDotnet(t)
	dir := buildExamples(t, "", "testdata/Project.cs", "package/Samples~/*/*.cs", "package/Editor/*.cs")
	must(t, func() (string, error) { return run(dir, "dotnet", "out/Fresh.dll", startServer(t, server.Config{})) })
}

func TestAWebGLBuildCompilesAndSaysWhyItCannotJoin(t *testing.T) {
	t.Parallel()
	needDotnet(t)
	if definition := read(t, "package/Runtime/Warren.Runtime.asmdef"); strings.Contains(definition, "Platforms") {
		t.Errorf("Unity must compile the package for every platform, but its definition is %s", definition)
	}
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("package/Runtime")))
	check(t, os.WriteFile(filepath.Join(dir, "WebGL.cs"), []byte(read(t, "testdata/WebGL.cs")), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "Fresh.csproj"), []byte(freshProject), 0o600))
	must(t, func() (string, error) {
		return run(dir, "dotnet", "build", "--verbosity", "quiet", "--output", "out",
			"-p:DefineConstants=UNITY_WEBGL", "-p:AllowUnsafeBlocks=true", "-p:TreatWarningsAsErrors=false", "-p:RunAnalyzers=false")
	})
	printed := must(t, func() (string, error) { return run(dir, "dotnet", "out/Fresh.dll") })
	if !strings.Contains(printed, "WebGL builds are not supported") {
		t.Errorf("a join says %q", printed)
	}
}

func TestAFreshProjectCompilesTheDocsAndPlays(t *testing.T) {
	t.Parallel()
	needDotnet(t)
	dir := buildExamples(t, read(t, "../../docs/guides/csharp.md")+read(t, "../../docs/guides/engines.md"))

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

// packEveryTarget packs texts in place of libraries, each of which is its own path.
func packEveryTarget(t *testing.T) (packed string) {
	libraries, packed := t.TempDir(), t.TempDir()
	for _, name := range strings.Fields(`warren.h THIRD-PARTY-LICENSES.txt linux-amd64/libwarren.so linux-arm64/libwarren.so windows-amd64/warren.dll
		windows-amd64/warren.lib darwin-amd64/libwarren.dylib darwin-arm64/libwarren.dylib darwin-universal/libwarren.dylib`) {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(libraries, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(libraries, name), []byte(name), 0o600))
	}
	must(t, func() (string, error) { return run("", "env", "-u", "WARREN_ARTIFACTS", "./pack", packed, libraries) })
	return packed
}

func TestThePackagesHoldEveryTargetAndTheLicences(t *testing.T) {
	t.Parallel()
	needDotnet(t)
	packed, dir := packEveryTarget(t), t.TempDir()

	nuget, err := zip.OpenReader(must(t, func() ([]string, error) { return filepath.Glob(filepath.Join(packed, "*.nupkg")) })[0])
	check(t, err)
	defer func() { _ = nuget.Close() }()
	for path, want := range map[string]string{
		"runtimes/linux-x64/native/libwarren.so": "linux-amd64/", "runtimes/linux-arm64/native/libwarren.so": "linux-arm64/",
		"runtimes/osx-x64/native/libwarren.dylib": "darwin-amd64/", "runtimes/osx-arm64/native/libwarren.dylib": "darwin-arm64/",
		"runtimes/win-x64/native/warren.dll": "windows-amd64/", "THIRD-PARTY-LICENSES.txt": "THIRD-PARTY", "LICENSE": "MIT",
	} {
		if got, err := fs.ReadFile(nuget, path); !strings.Contains(string(got), want) {
			t.Errorf("NuGet's %s is %q (%v), want %q", path, got, err, want)
		}
	}

	must(t, func() (string, error) { return run(dir, "tar", "-xf", unityPackage(packed)) })
	for path, want := range map[string]string{
		"Plugins/linux-amd64/libwarren.so.meta":         `Linux64\s+second:\s+enabled: 1\s+settings:\s+CPU: x86_64`,
		"Plugins/linux-arm64/libwarren.so.meta":         `Linux64\s+second:\s+enabled: 0`,
		"Plugins/windows-amd64/warren.dll.meta":         `Win64\s+second:\s+enabled: 1\s+settings:\s+CPU: x86_64`,
		"Plugins/darwin-universal/libwarren.dylib.meta": `OSXUniversal\s+second:\s+enabled: 1\s+settings:\s+CPU: AnyCPU`,
		"Third Party Notices.md":                        "THIRD-PARTY",
	} {
		if got := read(t, filepath.Join(dir, "package", path)); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("Unity's %s is %q, want %s", path, got, want)
		}
	}
	if plugins, _ := filepath.Glob(filepath.Join(dir, "package/Plugins/*/*warren*.meta")); len(plugins) != 4 {
		t.Errorf("Unity's plug-ins are %q, want only those four", plugins)
	}
	checkSourcesAndMetas(t, dir)
}

// checkSourcesAndMetas checks an unpacked Unity package. Unity does not look inside Samples~, which needs no metas.
func checkSourcesAndMetas(t *testing.T, dir string) {
	root, guids := filepath.Join(dir, "package"), map[string]string{}
	check(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == root || strings.HasSuffix(path, ".meta") || strings.Contains(path, "Samples~") {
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
}
