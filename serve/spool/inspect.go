package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Disk describes what holds a spool.
type Disk struct {
	Free int64
	// InMemory means that a restart of the machine loses what was acknowledged.
	InMemory bool
}

// Inspect reports why this user could not keep a spool in dir. It changes nothing, so a gateway may be using it.
func Inspect(dir string) (Disk, error) {
	names, err := folder(dir).names("")
	if err == nil && !isUnused(names) {
		err = folder(dir).check()
	}
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) { // Open would make it
		dir = filepath.Dir(dir)
		err = unix.Access(dir, unix.F_OK)
	}
	if err != nil {
		return Disk{}, err
	}
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return Disk{}, fmt.Errorf("cannot write to %s: %w", dir, err)
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return Disk{}, &fs.PathError{Op: "measuring the disk of", Path: dir, Err: err}
	}
	empty := space{dir: dir, limit: ResultRoom}
	return Disk{Free: int64(disk.Bavail) * disk.Bsize, InMemory: disk.Type == unix.TMPFS_MAGIC}, empty.take(ResultRoom, 1)
}
