package batch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// Shard is one of Count parts of the files, and the flag that names it. The zero value is all of them.
type Shard struct {
	// Number is from 1 to Count.
	Number, Count uint64
}

// Set reads I/N. Shard 0 is shard N, so the parts add up whether a scheduler counts from 0 or from 1.
func (s *Shard) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	number, numberErr := strconv.ParseUint(before, 10, 32)
	count, countErr := strconv.ParseUint(after, 10, 32)
	if numberErr != nil || countErr != nil || count == 0 || number > count {
		return errors.New("write I/N, with I from 1 to N")
	}
	if number == 0 {
		number = count
	}
	*s = Shard{number, count}
	return nil
}

// Type names the flag's value in the help.
func (s *Shard) Type() string { return "I/N" }

func (s *Shard) String() string { return fmt.Sprintf("%d/%d", max(s.Number, 1), max(s.Count, 1)) }

// holds decides by the path below root, the folder that the user named, which may lie anywhere on each machine.
func (s *Shard) holds(root, path string) bool {
	if s.Count <= 1 {
		return true
	}
	if below, err := filepath.Rel(root, path); err == nil && below != "." {
		path = below
	}
	sum := digestOf([]byte(filepath.Clean(path)))
	return binary.BigEndian.Uint64(sum[:])%s.Count == s.Number-1
}
