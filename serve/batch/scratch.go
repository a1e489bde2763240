package batch

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

// scratch hands out files with no name, which leave nothing behind however the program ends. All that grows
// with the number of images is kept in them.
type scratch struct {
	dir   string
	files []*os.File
}

func (s *scratch) file() (*os.File, error) {
	file, err := os.CreateTemp(s.dir, ".currimae-")
	if err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w", s.dir, errors.Unwrap(err))
	}
	s.files = append(s.files, file)
	return file, os.Remove(file.Name())
}

func (s *scratch) close() {
	for _, file := range s.files {
		_ = file.Close() // nothing in it is needed any more
	}
}

// spool is a list of entries on disk.
type spool struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	length  int
}

func (s *scratch) spool() (*spool, error) {
	file, err := s.file()
	buffer := bufio.NewWriter(file)
	return &spool{file: file, buffer: buffer, encoder: gob.NewEncoder(buffer)}, err
}

func (s *spool) add(e entry) error {
	s.length++
	return s.encoder.Encode(e)
}

// each visits the entries in order, until the first error.
func (s *spool) each(visit func(entry) error) error {
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	decoder := gob.NewDecoder(io.NewSectionReader(s.file, 0, math.MaxInt64))
	for range s.length {
		var e entry
		if err := decoder.Decode(&e); err != nil {
			return err
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}
