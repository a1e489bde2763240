package cache

import (
	"crypto/sha256"
	"io"
	"math"
	"os"
)

// keySize is the length of the key that begins each row of a table.
const keySize = sha256.Size

// table is a file of rows of one length. Of the rows with the same key, the last counts.
type table struct {
	file    *os.File
	rowSize int
	rows    map[[keySize]byte][]byte
	// end is where the last whole row ends, and so the next one goes.
	end int64
}

func (c *Cache) openTable(name string, rowSize int) (*table, error) {
	file, err := c.open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	if err != nil {
		file.Close()
		return nil, err
	}
	t := &table{file: file, rowSize: rowSize, rows: make(map[[keySize]byte][]byte, len(data)/rowSize)}
	for ; len(data) >= rowSize; data, t.end = data[rowSize:], t.end+int64(rowSize) {
		t.rows[[keySize]byte(data)] = data[:rowSize]
	}
	return t, nil
}

// add is only for a process that opened the table under the cache's lock. It leaves rows as they were read.
func (t *table) add(row []byte) error {
	if _, err := t.file.WriteAt(row, t.end); err != nil {
		return unwritable(err)
	}
	t.end += int64(t.rowSize)
	return nil
}
