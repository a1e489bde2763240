package cache

import (
	"encoding/binary"
	"image"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/currimae/currimae/training/dataset"
)

// entry says where a picture is: the digest of its source file, its offset in the pack, its width and height, and
// a sum over all that and its pixels.
type entry []byte

const (
	offsetAt  = keySize
	widthAt   = offsetAt + 8
	heightAt  = widthAt + 4
	sumAt     = heightAt + 4
	entrySize = sumAt + 8
)

var little = binary.LittleEndian

func newEntry(digest string, offset int64, picture *image.Gray) entry {
	e := little.AppendUint64([]byte(digest), uint64(offset))
	e = little.AppendUint32(e, uint32(picture.Rect.Dx()))
	e = little.AppendUint32(e, uint32(picture.Rect.Dy()))
	return little.AppendUint64(e, entry(e).sum(picture.Pix))
}

func (e entry) sum(pixels []byte) uint64 {
	sum := xxhash.NewWithSeed(xxhash.Sum64(e[:sumAt]))
	_, _ = sum.Write(pixels) // a hash never fails
	return sum.Sum64()
}

// picture copies the entry's picture out of pixels, or returns nil unless it is there as it was written.
func (e entry) picture(pixels mapping) *image.Gray {
	if e == nil {
		return nil
	}
	width, height := uint64(little.Uint32(e[widthAt:])), uint64(little.Uint32(e[heightAt:]))
	if width*height > maxPictureBytes {
		return nil
	}
	pix := pixels.read(little.Uint64(e[offsetAt:]), width*height)
	if len(pix) == 0 || e.sum(pix) != little.Uint64(e[sumAt:]) {
		return nil
	}
	return &image.Gray{Pix: pix, Stride: int(width), Rect: image.Rect(0, 0, int(width), int(height))}
}

// maxPictureBytes is above any view, and keeps a damaged entry from asking for the whole pack.
const maxPictureBytes = 1 << 30

// pack holds the pictures of one view end to end, and their entries in a table beside them.
type pack struct {
	view   dataset.View
	index  *table
	file   *os.File
	pixels mapping
	// added holds the digests of the pictures that are newer than the mapping.
	added map[string]bool
}

func (c *Cache) openPack(view dataset.View) (_ *pack, err error) {
	p := &pack{view: view, added: map[string]bool{}}
	// The index goes first, so that the mapping covers its entries even while another process adds more.
	if p.index, err = c.openTable(view.Name+".index", entrySize); err != nil {
		return nil, err
	}
	if p.file, err = c.open(view.Name + ".pixels"); err == nil {
		p.pixels, err = mapFile(p.file)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pack) entry(digest string) entry { return p.index.rows[[keySize]byte([]byte(digest))] }

// holds reports whether the picture of a file was there, and sound, when the pack was opened.
func (p *pack) holds(digest string) bool { return p.entry(digest).picture(p.pixels) != nil }

func (p *pack) add(digest string, picture *image.Gray) error {
	if p.added[digest] {
		return nil
	}
	offset, err := p.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if _, err = p.file.Write(picture.Pix); err != nil {
		_ = p.file.Truncate(offset) // only to give the room back
		return unwritable(err)
	}
	p.added[digest] = true
	return p.index.add(newEntry(digest, offset, picture))
}

func (p *pack) close() {
	p.pixels.close()
	p.file.Close()
	p.index.file.Close()
}
