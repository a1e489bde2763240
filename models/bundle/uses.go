package bundle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// UsesFile is the name of the record of the images that made a bundle, which a bundle need not have.
const UsesFile = "images-used.bin"

const (
	// usesHeader ends in the format's version. Entries follow in ascending order: a digest's prefix, then a Use.
	usesHeader  = "currimae images used\n\x01"
	prefixBytes = 8
	entryBytes  = prefixBytes + 1
	maxUses     = 50_000_000
)

// Use is the set of parts that an image played in making a bundle. It is 0 for an image that played none.
type Use uint8

// The parts. An image may have several, as the small recipe pretrains on its training images.
const (
	Pretrained Use = 1 << iota // without its label
	Trained
	Validated // chose epochs and ensembles
	HeldOut   // kept back for testing, in a data set with no test split of its own
	anyUse    = Pretrained | Trained | Validated | HeldOut
)

// Has reports whether the image played any of the given parts.
func (u Use) Has(parts Use) bool { return u&parts != 0 }

// Uses tells images by their content, and holds no name or patient id. The zero value records nothing.
// A digest is the 32 bytes of a file's SHA-256, as dataset.Digests gives them.
type Uses struct{ byPrefix map[uint64]Use }

// Add records that images played a part.
func (u *Uses) Add(use Use, digests []string) {
	if u.byPrefix == nil {
		u.byPrefix = map[uint64]Use{}
	}
	for _, digest := range digests {
		u.byPrefix[prefix(digest)] |= use
	}
}

// Of returns the parts that an image played.
func (u Uses) Of(digest string) Use { return u.byPrefix[prefix(digest)] }

// Recorded reports whether any image is recorded. If not, nothing is known of what the bundle has seen.
func (u Uses) Recorded() bool { return len(u.byPrefix) > 0 }

// Count is the number of distinct images that played any of the given parts.
func (u Uses) Count(parts Use) (count int) {
	for _, use := range u.byPrefix {
		if use.Has(parts) {
			count++
		}
	}
	return count
}

func prefix(digest string) uint64 { return binary.BigEndian.Uint64([]byte(digest[:prefixBytes])) }

// Encode returns the content of UsesFile.
func (u Uses) Encode() []byte {
	data := []byte(usesHeader)
	for _, key := range slices.Sorted(maps.Keys(u.byPrefix)) {
		data = append(binary.BigEndian.AppendUint64(data, key), byte(u.byPrefix[key]))
	}
	return data
}

// Uses reads which images made the bundle.
func (b *Bundle) Uses() (Uses, error) {
	return readOptional(b, UsesFile, len(usesHeader)+maxUses*entryBytes, parseUses)
}

func parseUses(data []byte) (Uses, error) {
	entries, known := bytes.CutPrefix(data, []byte(usesHeader))
	if !known {
		return Uses{}, errors.New("it is not in a format that this release reads")
	}
	uses := Uses{make(map[uint64]Use, len(entries)/entryBytes)}
	for entry := range slices.Chunk(entries, entryBytes) {
		use := Use(entry[len(entry)-1])
		if len(entry) < entryBytes || use == 0 || use&^anyUse != 0 {
			return Uses{}, fmt.Errorf("entry %d is malformed", len(uses.byPrefix)+1)
		}
		uses.byPrefix[binary.BigEndian.Uint64(entry)] |= use
	}
	return uses, nil
}
