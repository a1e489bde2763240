package batch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/serve/scorefile"
)

// earlier returns the start of the results in the output, or nil if there are none. It refuses any other file:
// `--out *.png` names an image when the CSV's name was forgotten, and a label file is a slip away.
func (s *store) earlier() ([]byte, error) {
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if s.path, err = filepath.EvalSymlinks(s.path); err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(file, scorefile.StartBytes))
	header := s.layout.Header()
	_, noRecord := os.Stat(s.beside(recordEnding))
	tornAtStart := noRecord == nil && !bytes.Contains(start, []byte("\n")) &&
		(bytes.HasPrefix(header, start) || header == nil && bytes.HasPrefix(start, []byte("{")))
	switch {
	case err != nil, len(start) == 0, tornAtStart:
		return nil, err
	case !scorefile.Holds(start):
		return nil, fmt.Errorf("%s holds no earlier results as score wrote them, so it will not be replaced", s.path)
	}
	return start, nil
}

// resume indexes the rows of earlier runs, and sets rows.saved to the end of those that are whole.
func (s *store) resume(seals *record, start []byte) error {
	header := s.layout.Header()
	err := seals.load(s.settings, s.index)
	if err == nil && (!bytes.HasPrefix(start, header[:min(len(header), len(start))]) || (header == nil) != (start[0] == '{')) {
		err = errors.New("it has other columns")
	}
	if err == nil {
		err = s.indexRows()
	}
	if err != nil {
		return fmt.Errorf("cannot continue %s: %w; choose another --out, or start afresh with --overwrite", s.path, err)
	}
	if seals.end == 0 {
		slog.Warn("scoring every file again, as the record of how the earlier rows were made is missing", "record", seals.path)
	}
	return nil
}

// indexRows refuses scores of files that this run was not asked for, unless the list has only lost some files.
func (s *store) indexRows() error {
	var listed, unlisted, existing int
	var example string
	end, err := s.eachFile(func(path string, rows rowsAt) error {
		wanted, err := s.index.update(keyOf(path), func(known *slot) { known.Rows = rows })
		if wanted {
			listed++
		} else if rows.Status == scored {
			unlisted, example = unlisted+1, cmp.Or(example, path)
			if stampOf(path) != "" {
				existing, example = existing+1, path
			}
		}
		return err
	})
	if err == nil && unlisted > 0 && (existing > 0 || listed == 0) {
		return fmt.Errorf("it holds the scores of %d files that this run does not list, such as %q", unlisted, example)
	}
	s.rows.saved = end
	return err
}

// eachFile visits the rows of each file in the output, and returns where the last whole row ends.
func (s *store) eachFile(visit func(path string, rows rowsAt) error) (end int64, err error) {
	size, last := s.rows.saved, make([]byte, 1)
	reader, err := scorefile.NewReader(s.rows.section(0, size), s.layout.Classes)
	if err != nil || size == 0 {
		return 0, err
	}
	if _, err := s.rows.file.ReadAt(last, size-1); err != nil {
		return 0, err
	}
	var first scorefile.Row
	for from := reader.Offset(); ; {
		end = reader.Offset()
		row, err := reader.Read()
		done := reader.Offset() == size && (err != nil || last[0] != '\n') // the last row may be torn
		if !done {
			if err := cmp.Or(err, s.fits(row)); err != nil {
				return 0, err
			}
		}
		startsFile := row.Path != first.Path || (row.Frame <= 0 && row.Hip != landmarks.Left && row.Model == s.settings.Models[0])
		if end > from && (done || startsFile) {
			text, err := io.ReadAll(s.rows.section(from, end-from))
			if err == nil {
				err = visit(first.Path, rowsAt{from, end - from, digestOf(text), statusOf(first)})
			}
			if from = end; err != nil {
				return 0, err
			}
		}
		if done {
			return end, nil
		}
		if from == end {
			first = row
		}
	}
}

// fits checks what a row itself says of how it was made.
func (s *store) fits(row scorefile.Row) error {
	earlier := s.settings
	earlier.Version, earlier.Precision = row.Version, row.Precision
	if !slices.Contains(earlier.Models, row.Model) {
		earlier.Models = []string{row.Model}
	} else if row.Version == s.settings.Version && row.Precision == s.settings.Precision {
		return nil
	}
	return s.settings.conflict(earlier)
}
