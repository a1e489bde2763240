package cache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/fault"
)

// The ledger remembers the digests of source files, so that a run need not read those that have not changed.
// A row is a file's stamp, its digest and their sum.
const (
	ledgerName    = "digests"
	ledgerSumAt   = keySize + sha256.Size
	ledgerRowSize = ledgerSumAt + 8
	// settled is the coarsest tick of a file system's clock. A younger file could change and keep its stamp.
	settled = 2 * time.Second
)

// source is a file as the file system describes it.
type source struct {
	path string
	// stamp covers the path, inode, size and times. Any write moves the time of change, and nobody can set it back.
	stamp   [keySize]byte
	size    int64
	changed time.Time
}

func describe(path string) (source, error) {
	var stat unix.Stat_t
	switch err := unix.Stat(path, &stat); {
	case err != nil:
		return source{}, err
	case stat.Mode&unix.S_IFMT != unix.S_IFREG:
		return source{}, fault.New(dicomio.UnknownFormat, "this is not a file")
	case stat.Size > dicomio.MaxFileBytes:
		return source{}, fault.New(dicomio.TooLarge, "the file is longer than %d bytes", dicomio.MaxFileBytes)
	}
	stamp := sha256.Sum256(fmt.Appendln(nil, path, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()))
	return source{path: path, stamp: stamp, size: stat.Size, changed: time.Unix(stat.Ctim.Unix())}, nil
}

// read returns the content that the stamp stands for.
func (s source) read() ([]byte, error) {
	file, err := os.Open(s.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, s.size)
	_, err = io.ReadFull(file, data)
	if after, _ := describe(s.path); after.stamp != s.stamp {
		return nil, errors.New("the file changed while it was read")
	}
	return data, err
}

func (s source) ledgerRow(digest string) []byte {
	row := slices.Concat(s.stamp[:], []byte(digest))
	return little.AppendUint64(row, xxhash.Sum64(row))
}

// digestIn returns the digest that the ledger has for the file, if any.
func (s source) digestIn(ledger *table) string {
	row := ledger.rows[s.stamp]
	if row == nil || xxhash.Sum64(row[:ledgerSumAt]) != little.Uint64(row[ledgerSumAt:]) {
		return ""
	}
	return string(row[keySize:ledgerSumAt])
}

// isUnreadable tells a fault of one file from one of the machine.
func isUnreadable(err error) bool {
	_, isFault := errors.AsType[*dicomio.Error](err)
	return isFault || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}
