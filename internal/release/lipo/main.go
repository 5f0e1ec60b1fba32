// Command lipo joins macOS libraries for different processors into a universal one, as Apple's tool of that name does.
//
//	lipo OUT IN...
package main

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"log"
	"os"
)

// align is the log of the page size on Apple's processors, at a multiple of which each library must start.
const align = 14

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: lipo OUT IN...")
	}
	universal, err := join(os.Args[2:])
	if err == nil {
		err = os.WriteFile(os.Args[1], universal, 0o644)
	}
	if err != nil {
		log.Fatal("lipo: ", err)
	}
}

func join(paths []string) ([]byte, error) {
	header := []uint32{macho.MagicFat, uint32(len(paths))}
	universal := make([]byte, 1<<align)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		file, err := macho.NewFile(bytes.NewReader(data))
		if err != nil {
			return nil, fmt.Errorf("%s is not built for one processor of macOS: %w", path, err)
		}
		universal = append(universal, make([]byte, -len(universal)&(1<<align-1))...)
		header = append(header, uint32(file.Cpu), file.SubCpu, uint32(len(universal)), uint32(len(data)), align)
		universal = append(universal, data...)
	}
	_, err := binary.Encode(universal, binary.BigEndian, header)
	return universal, err
}
