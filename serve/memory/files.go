package memory

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
)

// ReadFile waits for the memory to hold a file that had the given size, and reads it.
// The content is valid until release, which must be called if there is no error.
func (b Budget) ReadFile(ctx context.Context, path string, size int64) (content []byte, release func(), err error) {
	capacity := roundedUp(size + 1) // the spare byte shows a file that has grown
	if err := b.Files.Wait(ctx, capacity); err != nil {
		return nil, nil, err
	}
	buffer := allocate(capacity)
	held := &Uploads{share: b.Files, buffers: [][]byte{buffer}, reserved: capacity}
	if err := readExactly(path, buffer[:size+1]); err != nil {
		held.Release()
		return nil, nil, err
	}
	return buffer[:size:size], held.Release, nil
}

// readExactly fills all but the last byte of buffer.
func readExactly(path string, buffer []byte) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	count, err := io.ReadFull(file, buffer)
	switch _, failed := errors.AsType[*fs.PathError](err); {
	case failed:
		return err
	case count != len(buffer)-1:
		return &fs.PathError{Op: "read", Path: path, Err: errors.New("the file changed while it was read")}
	}
	return nil
}
