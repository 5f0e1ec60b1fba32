package main

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachLibraryIsWholeAndOnAPageOfItsOwn(t *testing.T) {
	var paths []string
	var libraries [][]byte
	for _, cpu := range []macho.Cpu{macho.CpuAmd64, macho.CpuArm64} {
		library, _ := binary.Append(nil, binary.LittleEndian, macho.FileHeader{Magic: macho.Magic64, Cpu: cpu, Type: macho.TypeDylib})
		library = append(library, strings.Repeat(cpu.String(), 3000)...)
		path := filepath.Join(t.TempDir(), "libwarren.dylib")
		if err := os.WriteFile(path, library, 0o600); err != nil {
			t.Fatal(err)
		}
		paths, libraries = append(paths, path), append(libraries, library)
	}
	universal, err := join(paths)
	if err != nil {
		t.Fatal(err)
	}
	file, err := macho.NewFatFile(bytes.NewReader(universal))
	if err != nil || len(file.Arches) != 2 {
		t.Fatalf("got %+v, %v; want two libraries", file, err)
	}
	for i, arch := range file.Arches {
		if arch.Offset%(16<<10) != 0 || arch.Cpu != arch.File.Cpu || !bytes.Equal(universal[arch.Offset:][:arch.Size], libraries[i]) {
			t.Errorf("%+v is not library %d", arch.FatArchHeader, i)
		}
	}
	if _, err := join([]string{"main.go"}); err == nil || !strings.Contains(err.Error(), "main.go is not built for") {
		t.Errorf("joining a text: %v", err)
	}
}
