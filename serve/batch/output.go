package batch

import (
	"bytes"
	"io"
	"os"
)

// output takes the outcomes of a run, in order.
type output interface {
	// kept reports whether an earlier run has finished a file, and how.
	kept(file entry) (status, bool, error)
	add(o outcome) error
	save() error
	finish() error
}

// isStream reports whether out is standard output, a pipe or a device, which cannot be read back.
func isStream(out string) bool {
	info, err := os.Stat(out)
	return out == "-" || out == "/dev/stdout" || (err == nil && !info.Mode().IsRegular())
}

// stream hands its destination whole files' rows only, so that a killed run does not end in a score cut short.
type stream struct {
	destination io.Writer
	unsaved     bytes.Buffer
}

func (*stream) kept(entry) (status, bool, error) { return 0, false, nil }

func (s *stream) add(o outcome) error {
	if s.unsaved.Write(o.text); s.unsaved.Len() > maxUnsaved {
		return s.save()
	}
	return nil
}

func (s *stream) save() error {
	_, err := s.unsaved.WriteTo(s.destination)
	return err
}

func (s *stream) finish() error { return s.save() }
