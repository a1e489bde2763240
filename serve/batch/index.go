package batch

import (
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
)

// digest is the first half of a SHA-256.
type digest [16]byte

func digestOf(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest(sum[:])
}

// keyOf is the same for spellings of a path that surely name the same file. "link/../a" and "a" may not.
func keyOf(path string) digest {
	if !strings.Contains(path, "../") {
		path = filepath.Clean(path)
	}
	return digestOf([]byte(strings.TrimPrefix(path, "./")))
}

// rowsAt locates a file's rows in the output. A Length of 0 means that it has none.
type rowsAt struct {
	Offset, Length int64
	Sum            digest
	Status         status
}

// slot is what is known of one listed path.
type slot struct {
	Key digest
	// Wanted is false for the files of other shards.
	Wanted bool
	Rows   rowsAt
	Seal   digest
}

var slotBytes = int64(binary.Size(slot{}))

// index is a hash table on disk, never more than half full.
type index struct {
	file  *os.File
	slots int64
}

func (s *scratch) index(paths int) (index, error) {
	file, err := s.file()
	if err != nil {
		return index{}, err
	}
	slots := 2*int64(paths) + 1
	return index{file, slots}, file.Truncate(slots * slotBytes)
}

// find returns the key's slot and its place, or an empty slot and the place for the key.
func (x index) find(key digest) (found slot, place int64, err error) {
	data := make([]byte, slotBytes)
	for place = int64(binary.LittleEndian.Uint64(key[:]) % uint64(x.slots)); ; place = (place + 1) % x.slots {
		if _, err := x.file.ReadAt(data, place*slotBytes); err != nil {
			return slot{}, 0, err
		}
		if held := digest(data); held == key || held == (digest{}) {
			_, err = binary.Decode(data, binary.LittleEndian, &found)
			return found, place, err
		}
	}
}

func (x index) put(place int64, s slot) error {
	data, err := binary.Append(nil, binary.LittleEndian, s)
	if err == nil {
		_, err = x.file.WriteAt(data, place*slotBytes)
	}
	return err
}

// update changes the key's slot if its file is wanted, and reports whether it is.
func (x index) update(key digest, change func(*slot)) (wanted bool, err error) {
	s, place, err := x.find(key)
	if err != nil || !s.Wanted {
		return false, err
	}
	change(&s)
	return true, x.put(place, s)
}
