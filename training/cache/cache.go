// Package cache decodes each image once, into files that runs share and map.
//
// Its files only grow, and whatever is read from them is checked against a sum. So nothing needs a sync, readers
// need no lock, and what a kill, a full disk or damage has spoilt is simply missing, and is added again.
package cache

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

const (
	formatFolder = "images-v1"
	// The files hold patients' images.
	folderMode, fileMode = 0o700, 0o600
)

// Cache is a folder of decoded images.
type Cache struct {
	dir       string
	progress  io.Writer
	now       func() time.Time
	freeBytes func(dir string) (uint64, error)
}

// New returns the cache in dir, or in the user's cache folder if dir is empty.
func New(dir string, progress io.Writer) (*Cache, error) {
	if dir == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w: name a folder for decoded images with --cache", err)
		}
		dir = filepath.Join(home, "currimae")
	}
	c := &Cache{dir: filepath.Join(dir, formatFolder), progress: progress, now: time.Now, freeBytes: freeBytes}
	if err := os.MkdirAll(c.dir, folderMode); err != nil {
		return nil, unwritable(err)
	}
	return c, nil
}

func (c *Cache) open(name string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(c.dir, name), os.O_RDWR|os.O_CREATE, fileMode)
	return file, unwritable(err)
}

// lock waits until no other process writes to the cache.
func (c *Cache) lock(ctx context.Context) (io.Closer, error) {
	lock := flock.New(filepath.Join(c.dir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		slog.Info("waiting for another process to finish decoding", "cache", c.dir)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	return lock, err
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the image cache: %w; make room, or name another folder with --cache", err)
}

func freeBytes(dir string) (uint64, error) {
	var volume unix.Statfs_t
	err := unix.Statfs(dir, &volume)
	return volume.Bavail * uint64(volume.Bsize), err
}
