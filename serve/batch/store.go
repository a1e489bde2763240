package batch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/currimae/currimae/serve/scorefile"
)

// store is an output file that a run can resume. New rows are only ever appended, and the last rows of a path
// count. If that leaves the file out of order, finish puts it right in one step.
type store struct {
	listing
	path        string
	layout      scorefile.Layout
	settings    settings
	rows, seals *appender
}

// beside names a hidden file that belongs to the output.
func (s *store) beside(ending string) string {
	return filepath.Join(filepath.Dir(s.path), "."+filepath.Base(s.path)+ending)
}

// open locks the file and takes over its rows. If they cannot be continued, it leaves the file as it is.
func (s *store) open(overwrite bool) error {
	file, size, err := openLocked(s.path)
	if err != nil {
		return err
	}
	s.rows = &appender{file: file, saved: size}
	start, err := s.earlier()
	if err != nil {
		return err
	}
	seals := record{path: s.beside(recordEnding)}
	if start == nil || overwrite {
		s.rows.saved = 0
	} else if err := s.resume(&seals, start); err != nil {
		return err
	}
	if err := file.Truncate(s.rows.saved); err != nil {
		return err
	}
	if s.seals, err = seals.open(s.settings); err != nil {
		return err
	}
	if s.rows.saved == 0 {
		s.rows.add(s.layout.Header())
	}
	return s.rows.save()
}

func openLocked(path string) (_ *os.File, size int64, err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, 0, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	held, heldErr := file.Stat()
	named, namedErr := os.Stat(path)
	// A run that has just finished may have replaced the file that was opened.
	if errors.Is(err, syscall.EWOULDBLOCK) || (cmp.Or(heldErr, namedErr) == nil && !os.SameFile(held, named)) {
		err = errors.New("another run is writing it")
	}
	if err = cmp.Or(err, heldErr, namedErr); err != nil {
		return nil, 0, errors.Join(fmt.Errorf("cannot lock %s: %w", path, err), file.Close())
	}
	return file, held.Size(), nil
}

func (s *store) close() {
	for _, part := range []*appender{s.seals, s.rows} {
		if part != nil {
			_ = part.file.Close() // all that counts has been synced
		}
	}
}

func (s *store) kept(file entry) (status, bool, error) {
	known, _, err := s.index.find(keyOf(file.Path))
	return known.Rows.Status, known.Rows.Length > 0 && known.Seal == sealOf(known.Rows.Sum, stampFor(s.layout, file.Path)), err
}

func (s *store) add(o outcome) error {
	key, sum := keyOf(o.path), digestOf(o.text)
	_, err := s.index.update(key, func(known *slot) {
		if known.Rows.Sum != sum {
			known.Rows = rowsAt{s.rows.size(), int64(len(o.text)), sum, o.status}
			s.rows.add(o.text)
		}
	})
	if o.stamp != "" {
		seal := sealOf(sum, o.stamp)
		s.seals.add(append(key[:], seal[:]...))
	}
	if err == nil && len(s.rows.unsaved) > maxUnsaved {
		err = s.save()
	}
	return err
}

// save writes the seals first, so that every row on disk has one.
func (s *store) save() error {
	if err := s.seals.save(); err != nil {
		return err
	}
	return s.rows.save()
}
