package batch

import (
	"io"
	"os"
)

// maxUnsaved bounds the bytes that wait for the next second's saving.
const maxUnsaved = 1 << 20

// appender adds to a file in whole pieces: what cannot be written in full is taken back.
type appender struct {
	file    *os.File
	saved   int64
	unsaved []byte
}

func (a *appender) add(text []byte) { a.unsaved = append(a.unsaved, text...) }

func (a *appender) size() int64 { return a.saved + int64(len(a.unsaved)) }

func (a *appender) save() error {
	if len(a.unsaved) == 0 {
		return nil
	}
	if _, err := a.file.WriteAt(a.unsaved, a.saved); err != nil {
		_ = a.file.Truncate(a.saved) // else the next run cuts the torn row off
		return err
	}
	a.saved, a.unsaved = a.size(), a.unsaved[:0]
	return a.file.Sync()
}

func (a *appender) section(offset, length int64) *io.SectionReader {
	return io.NewSectionReader(a.file, offset, length)
}
