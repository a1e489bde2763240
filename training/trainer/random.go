package trainer

import (
	"crypto/sha256"
	"fmt"
	"math/bits"
	"math/rand/v2"
)

// Random returns the random stream that belongs to a seed and a purpose. Since every draw comes from such a
// stream, a step gives the same result whether or not the steps before it ran in the same process.
func Random(seed uint64, purpose ...any) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln([]byte(fmt.Sprintln(seed)), purpose...))))
}

// shuffle is a random order of the numbers below length that needs no array: a Feistel network permutes the
// numbers of some more bits, and is applied until it gives one in range.
type shuffle struct {
	length   uint64
	halfBits int
	keys     [8]uint64
}

func newShuffle(length int, rng *rand.Rand) shuffle {
	// Halves of very few bits would favour some orders.
	s := shuffle{length: uint64(length), halfBits: max((bits.Len(uint(length-1))+1)/2, 4)}
	for round := range s.keys {
		s.keys[round] = rng.Uint64()
	}
	return s
}

// at returns the number at a place below length.
func (s shuffle) at(place int) int {
	mask := uint64(1)<<s.halfBits - 1
	for number := uint64(place); ; {
		left, right := number>>s.halfBits, number&mask
		for _, key := range s.keys {
			left, right = right, left^rand.NewPCG(key+right, key^right).Uint64()&mask
		}
		if number = left<<s.halfBits | right; number < s.length {
			return int(number)
		}
	}
}
