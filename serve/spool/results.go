package spool

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

// ErrDamaged means that stored results cannot be read back.
var ErrDamaged = errors.New("the spooled results are damaged")

// Answer replaces an instance by its result objects, due at each destination. If the results of the same
// identity are still here and sound, those bytes are sent instead.
func (s *Spool) Answer(instance Instance, identity string, objects [][]byte, destinations []string) error {
	file, err := s.createIncoming(string(instance.ID) + ".tar")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) // unless it has been moved into place
	size, err := writeArchive(file, objects)
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	digest := sha256.Sum256([]byte(identity))
	fresh := &parcel{archive{instance.ID, fmt.Sprintf("%x", digest[:16])}, size, map[string]State{}}
	if err := s.post(fresh, file.Name(), destinations); err != nil {
		return err
	}
	if err := s.sync(resultsDir); err != nil {
		return err
	}
	return s.Forget(instance)
}

// post writes the tickets before the archive, which is therefore never found with only some of them.
func (s *Spool) post(fresh *parcel, staged string, destinations []string) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	posted := cmp.Or(s.parcels[fresh.key], fresh)
	for _, destination := range destinations {
		if err := os.WriteFile(s.ticketPath(ticket{posted.archive, Due, destination}), nil, 0o600); err != nil {
			return err
		}
	}
	if posted == fresh || s.unreadable(posted.archive) {
		if err := os.Rename(staged, s.archivePath(posted.archive)); err != nil {
			return err
		}
		if posted != fresh {
			s.space.change(-posted.size, 0)
		}
		posted.size, s.parcels[posted.key] = fresh.size, posted
		s.space.change(posted.size, 0)
	}
	var err error
	for _, destination := range destinations {
		if posted.tickets[destination] == Parked {
			err = cmp.Or(err, remove(s.ticketPath(ticket{posted.archive, Parked, destination})))
		}
		s.queueDelivery(posted, destination)
	}
	return err
}

func (f folder) unreadable(a archive) bool {
	_, err := readArchive(f.archivePath(a))
	return err != nil
}

func writeArchive(file *os.File, objects [][]byte) (size int64, err error) {
	writer := tar.NewWriter(file)
	for _, object := range objects {
		// The name is the checksum, as a damaged digit would be a wrong score.
		if err := writer.WriteHeader(&tar.Header{Name: objectName(object), Mode: 0o600, Size: int64(len(object))}); err != nil {
			return 0, err
		}
		if _, err := writer.Write(object); err != nil {
			return 0, err
		}
	}
	if err := cmp.Or(writer.Close(), file.Sync()); err != nil {
		return 0, err
	}
	return file.Seek(0, io.SeekCurrent)
}

func objectName(object []byte) string { return fmt.Sprintf("%08x.dcm", crc32.ChecksumIEEE(object)) }

func readArchive(path string) (objects [][]byte, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	source := bytes.NewReader(content)
	for reader := tar.NewReader(source); ; {
		before := source.Len()
		header, err := reader.Next()
		// A file that was cut between objects also gives io.EOF, but lacks the two closing blocks.
		if errors.Is(err, io.EOF) && before >= 2*512 && len(objects) > 0 {
			return objects, nil
		}
		if err != nil || header.Size > int64(source.Len()) {
			return nil, ErrDamaged
		}
		object := content[len(content)-source.Len():][:header.Size]
		if header.Name != objectName(object) {
			return nil, ErrDamaged
		}
		objects = append(objects, object)
		if _, err := io.Copy(io.Discard, reader); err != nil {
			return nil, ErrDamaged
		}
	}
}
