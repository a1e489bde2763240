package memory

import (
	"io"
	"math/bits"
	"sync"
)

const (
	smallestBuffer = 64 << 10
	largestPooled  = 32 * MiB
	// A declared length is believed once a 32nd of it has come, so that a client that stalls holds little.
	trustFactor = 32
)

// pools holds buffers whose capacity is 1 << index. Fresh memory costs a page fault every 4 KiB.
var pools [bits.UintSize]sync.Pool

// Uploads holds what one request has sent. It is for one goroutine, and must be released.
type Uploads struct {
	share    *Share
	buffers  [][]byte
	reserved int64
}

// Uploads starts an account for one request.
func (b Budget) Uploads() *Uploads { return &Uploads{share: b.Files} }

// Reserve accounts for memory that the caller allocates itself.
func (u *Uploads) Reserve(bytes int64) error {
	// A request that alone overfills the share must not be told to try again.
	if err := u.share.Fits(u.reserved + bytes); err != nil {
		return err
	}
	if err := u.share.Take(bytes); err != nil {
		return err
	}
	u.reserved += bytes
	return nil
}

// Read returns all of source, which is valid until Release. The expected length is a hint, negative if unknown.
// It fails rather than waits for memory: uploads that each waited to grow would block one another.
func (u *Uploads) Read(source io.Reader, expected int64) ([]byte, error) {
	u.buffers = append(u.buffers, nil)
	buffer := &u.buffers[len(u.buffers)-1]
	var probe [1]byte // finds the end without growing a full buffer
	for {
		space := (*buffer)[len(*buffer):cap(*buffer)]
		full := len(space) == 0
		if full {
			space = probe[:]
		}
		count, err := source.Read(space)
		if full && count > 0 {
			if err := u.grow(buffer, expected); err != nil {
				return nil, err
			}
			*buffer = append(*buffer, probe[0])
		} else {
			*buffer = (*buffer)[:len(*buffer)+count]
		}
		if err == io.EOF {
			// The spare capacity holds someone else's image.
			return (*buffer)[:len(*buffer):len(*buffer)], nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (u *Uploads) grow(buffer *[]byte, expected int64) error {
	held := int64(cap(*buffer))
	size := 2 * held
	if held < expected && expected <= trustFactor*held {
		size = expected
	}
	size = roundedUp(size)
	if err := u.Reserve(size); err != nil {
		return err
	}
	grown := append(allocate(size), *buffer...)
	recycle(*buffer)
	*buffer = grown
	u.reserved -= held
	u.share.Release(held)
	return nil
}

// Release gives everything back. What Read returned must not be used again.
func (u *Uploads) Release() {
	for _, buffer := range u.buffers {
		recycle(buffer)
	}
	u.buffers = nil
	u.share.Release(u.reserved)
	u.reserved = 0
}

// roundedUp is the capacity of the buffer that holds size bytes.
func roundedUp(size int64) int64 {
	if size > largestPooled {
		return size
	}
	return 1 << poolIndex(max(size, smallestBuffer))
}

func poolIndex(size int64) int { return bits.Len64(uint64(size - 1)) }

func allocate(size int64) []byte {
	if buffer, found := pools[poolIndex(size)].Get().(*[]byte); found {
		return (*buffer)[:0]
	}
	return make([]byte, 0, size)
}

func recycle(buffer []byte) {
	if size := int64(cap(buffer)); size > 0 && size <= largestPooled {
		pools[poolIndex(size)].Put(&buffer)
	}
}
