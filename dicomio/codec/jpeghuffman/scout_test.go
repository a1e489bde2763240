package jpeghuffman

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/codec/jpegstream"
)

// Tables, as their counts of codes and their symbols.
var (
	// typical is T.81's table K.3, in which nine ones are no code.
	typical = []byte{0, 1, 5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
	// full gives every pattern a meaning.
	full = []byte{0, 2, 3, 1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 2, 4, 1, 0, 5, 14, 16}
	// rigid takes seven bits for every difference, so a reader that is out of step stays so.
	rigid = []byte{1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 6, 5, 5}
)

// readWithScouts checks them against a reading of one difference at a time, and returns how many were of use.
func readWithScouts(t *testing.T, definition, plain []byte, parts, width int) (used int) {
	code, _, err := readTable(definition)
	if err != nil {
		return 0
	}
	plainly := &bitReader{plain: plain}
	var want []uint16
	for !plainly.failed() {
		want = append(want, uint16(plainly.difference(code)))
	}
	scouted, grey, got := &bitReader{plain: plain}, &greyReader{pairs: newPairTable(code)}, make([]uint16, len(want))
	defer grey.running.Wait()
	grey.scout(plain, len(want), parts)
	stretches := slices.Clone(grey.ahead)
	for row := range slices.Chunk(got, width) {
		grey.read(scouted, row)
	}
	require.True(t, slices.Equal(want, got))
	require.Equal(t, plainly, scouted)
	grey.running.Wait()
	for _, s := range stretches {
		if s.end > s.start && len(s.differences) == 0 {
			used++
		}
	}
	return used
}

func noise(length int) []byte {
	plain := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{}).Read(plain)
	return plain
}

func TestScoutsChangeNothing(t *testing.T) {
	require.Equal(t, 3, readWithScouts(t, full, noise(40001), 4, 333))
	require.Zero(t, readWithScouts(t, rigid, noise(40001), 4, 333), "none starts at a multiple of seven bits")
	require.Equal(t, 1, readWithScouts(t, rigid, noise(28000), 2, 1))

	// Fewer bits a difference than in the rest: more differences than the scout has room for.
	require.Equal(t, 1, readWithScouts(t, typical, slices.Concat(slices.Repeat([]byte{0xf0, 0x55}, 9000), make([]byte, 18000)), 2, 500))

	damaged := make([]byte, 40000)
	copy(damaged[25000:], "\xff\xff\xff")
	require.Equal(t, 1, readWithScouts(t, typical, damaged, 4, 500), "only the one before the damage")
}

func FuzzScouts(f *testing.F) {
	for _, definition := range [][]byte{typical, full, rigid} {
		f.Add(definition, noise(6000), uint8(2), uint8(40))
	}
	f.Fuzz(func(t *testing.T, definition, plain []byte, parts, width uint8) {
		readWithScouts(t, definition, plain, int(parts%5), int(width)+1)
	})
}

func TestZerosAfterTheLastSampleAreAllowedOnAnyThreads(t *testing.T) {
	// Each sample is the byte 1100xxxx: in table K.3, a code of three bits and a value of five.
	const side = 600
	coded := noise(side * side)
	for i := range coded {
		coded[i] = 0xc0 | coded[i]&15
	}
	header := slices.Concat([]byte("\xff\xd8\xff\xc3\x00\x0b\x0c\x02\x58\x02\x58\x01\x01\x11\x00\xff\xc4\x00\x1f\x00"), typical,
		[]byte("\xff\xda\x00\x08\x01\x01\x00\x01\x00\x00"))
	for _, zeros := range []int{0, 1, 9, 64, 5000} {
		stream, err := jpegstream.Parse(slices.Concat(header, coded, make([]byte, zeros), []byte("\xff\xd9")))
		require.NoError(t, err)
		want, err := Decode(stream, 1)
		require.NoError(t, err)
		got, err := Decode(stream, 2)
		require.NoError(t, err, "%d zeros", zeros)
		require.True(t, slices.Equal(want.Pix, got.Pix), "%d zeros", zeros)
	}
}
