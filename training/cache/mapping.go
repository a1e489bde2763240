package cache

import (
	"bytes"
	"fmt"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// mapping is a file as it was long when it was mapped, read-only.
type mapping []byte

func mapFile(file *os.File) (mapping, error) {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return nil, err
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", file.Name(), err)
	}
	return data, nil
}

// read copies bytes out, or returns nil where the file does not have them, or has them no longer.
func (m mapping) read(offset, length uint64) []byte {
	// A file that was cut short under its mapping, or a failing disk, raises SIGBUS.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	if size := uint64(len(m)); offset > size || length > size-offset {
		return nil
	}
	return bytes.Clone(m[offset : offset+length])
}

func (m mapping) close() {
	if m != nil {
		_ = unix.Munmap(m) // it fails only for what was never mapped
	}
}
