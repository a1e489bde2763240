package cache

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"os"

	"github.com/currimae/currimae/training/dataset"
)

// ErrDamaged is the fault of a picture that Add should have left in the cache.
var ErrDamaged = errors.New("damaged while in use")

// Set is a list of cached pictures and their labels. All of it is mapped, so it takes no heap however long it is.
// It is safe for concurrent use.
type Set struct {
	name   string
	pixels mapping
	// Each of the rows is an entry, and a byte for each label.
	rows    mapping
	rowSize int
	// samples is the number of rows that share the pictures of a file.
	samples int
}

// Open lists one view of files that Add has cached. It takes a file's key once for each of its samples, in a row.
// labels is nil, or has a row for each key.
func (c *Cache) Open(view dataset.View, keys []string, labels [][]bool) (*Set, error) {
	p, err := c.openPack(view)
	if err != nil {
		return nil, err
	}
	defer p.close()
	s := &Set{name: p.file.Name(), rowSize: entrySize, samples: view.Samples()}
	if len(labels) > 0 {
		s.rowSize += len(labels[0])
	}
	list, err := os.CreateTemp(c.dir, "list")
	if err != nil {
		return nil, unwritable(err)
	}
	defer list.Close()
	// Without a name, the list is out of harm's way and ends with the process.
	if err := os.Remove(list.Name()); err != nil {
		return nil, err
	}
	rows := bufio.NewWriter(list)
	for i, key := range keys {
		row := append(rows.AvailableBuffer(), p.entry(key)...)
		if first := i - i%s.samples; first+s.samples > len(keys) || key != keys[first] {
			return nil, errors.New("the hips of an image must follow each other")
		}
		if len(row) == 0 {
			return nil, s.damaged()
		}
		for class := range s.rowSize - entrySize {
			if row = append(row, 0); labels[i][class] {
				row[len(row)-1] = 1
			}
		}
		_, _ = rows.Write(row) // Flush has the error
	}
	if err := rows.Flush(); err != nil {
		return nil, unwritable(err)
	}
	if s.rows, err = mapFile(list); err != nil {
		return nil, err
	}
	s.pixels, p.pixels = p.pixels, nil
	return s, nil
}

// Len is the number of pictures.
func (s *Set) Len() int { return len(s.rows) / s.rowSize }

// Image returns a copy of a picture, checked against its sum.
func (s *Set) Image(i int) (*image.Gray, error) {
	picture := entry(s.rows.read(uint64(i*s.rowSize), entrySize)).picture(s.pixels)
	if picture == nil {
		return nil, s.damaged()
	}
	size := len(picture.Pix) / s.samples
	picture.Pix, picture.Rect.Max.Y = picture.Pix[i%s.samples*size:][:size:size], picture.Rect.Dy()/s.samples
	return picture, nil
}

// Labels returns the labels of a picture.
func (s *Set) Labels(i int) []bool {
	labels := make([]bool, s.rowSize-entrySize)
	for class := range labels {
		labels[class] = s.rows[i*s.rowSize+entrySize+class] == 1
	}
	return labels
}

// Close ends the mappings.
func (s *Set) Close() {
	s.pixels.close()
	s.rows.close()
	s.pixels, s.rows = nil, nil
}

func (s *Set) damaged() error {
	return fmt.Errorf("%s was %w: the same command repairs it and goes on", s.name, ErrDamaged)
}
