package batch

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
)

// finish leaves the last rows of each listed file, in the order of the list.
func (s *store) finish() error {
	if err := s.save(); err != nil {
		return err
	}
	sorted := s.beside(".sorting")
	if err := os.Remove(sorted); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	next, ordered := int64(len(s.layout.Header())), true
	err := s.eachListed(func(rows rowsAt) error {
		next, ordered = next+rows.Length, ordered && rows.Offset == next
		return nil
	})
	if err != nil || (ordered && next == s.rows.saved) {
		return err
	}
	defer os.Remove(sorted)
	if err := cmp.Or(s.writeSorted(sorted), s.setAside()); err != nil {
		return err
	}
	return os.Rename(sorted, s.path)
}

func (s *store) eachListed(visit func(rowsAt) error) error {
	return s.files.each(func(file entry) error {
		known, _, err := s.index.find(keyOf(file.Path))
		if err != nil || known.Rows.Length == 0 {
			return err
		}
		return visit(known.Rows)
	})
}

func (s *store) writeSorted(path string) error {
	info, err := s.rows.file.Stat()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	text := bufio.NewWriter(struct{ io.Writer }{file}) // the file's own ReadFrom would bypass the buffer
	_, _ = text.Write(s.layout.Header())               // Flush has the error
	err = s.eachListed(func(rows rowsAt) error {
		_, err := text.ReadFrom(s.rows.section(rows.Offset, rows.Length))
		return err
	})
	return cmp.Or(err, text.Flush(), file.Chmod(info.Mode()), file.Sync(), file.Close())
}

// setAside keeps the scores of files that have none any more. Their disk may only be unplugged.
func (s *store) setAside() error {
	path, count := s.path+".removed.log", 0
	var log *os.File
	_, err := s.eachFile(func(image string, rows rowsAt) error {
		known, _, err := s.index.find(keyOf(image))
		if err != nil || rows.Status != scored || (known.Rows.Length > 0 && known.Rows.Status == scored) {
			return err
		}
		if count++; log == nil {
			if log, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
				return err
			}
			if _, err := log.Write(s.layout.Header()); err != nil {
				return err
			}
		}
		_, err = io.Copy(log, s.rows.section(rows.Offset, rows.Length))
		return err
	})
	if log == nil {
		return err
	}
	slog.Warn("set aside the earlier scores of files that are gone or fail now", "files", count, "in", path)
	return cmp.Or(err, log.Sync(), log.Close())
}
