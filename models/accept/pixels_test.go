package accept_test

import (
	"encoding/binary"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/training/phantom"
)

func described(images []*image.Gray) (files [][]accept.Sample) {
	for _, img := range images {
		files = append(files, []accept.Sample{accept.Describe(img)})
	}
	return files
}

// fit returns the check as a bundle would read it.
func fit(t testing.TB, images []*image.Gray) *accept.PixelCheck {
	fitted, _, err := accept.Fit(described(images))
	require.NoError(t, err)
	check, err := accept.Parse(fitted.Encode())
	require.NoError(t, err)
	require.Equal(t, fitted, check)
	return check
}

func declined(t *testing.T, check *accept.PixelCheck, images []*image.Gray) (count int) {
	for _, img := range images {
		if err := check.Decline(img); err != nil {
			var cause *accept.Declined
			require.ErrorAs(t, err, &cause)
			require.Equal(t, accept.Pixels, cause.Reason)
			count++
		}
	}
	return count
}

func invert(img *image.Gray, x, y int) uint8 { return 255 - img.GrayAt(x, y).Y }

func TestPhantomsOfAnySide(t *testing.T) {
	for _, side := range []int{12, 50} {
		images := phantom.Series(side, 300)
		check, unseen := fit(t, images[:accept.MinFiles]), images[accept.MinFiles:]
		assert.LessOrEqual(t, declined(t, check, unseen), 2)
		assert.Equal(t, len(unseen), declined(t, check, redrawn(unseen, invert)))
		faint := redrawn(unseen[:1], func(img *image.Gray, x, y int) uint8 { return 100 + img.GrayAt(x, y).Y/5 })
		assert.ErrorContains(t, check.Decline(faint[0]), "too little contrast")
		assert.ErrorContains(t, check.Decline(phantom.Series(side+1, 1)[0]), "is for inputs of")
	}
}

func TestAFewStrayImagesDoNotOpenTheCheck(t *testing.T) {
	images := phantom.Series(32, 300)
	images[150] = redrawn(images[:1], invert)[0]
	check, share, err := accept.Fit(described(images[:200]))
	require.NoError(t, err)
	assert.GreaterOrEqual(t, share, 1.0/200, "the stray image is declined while it is not fitted")
	assert.Equal(t, 100, declined(t, check, redrawn(images[200:], invert)))
}

func TestFitRefusesTooFewAndIdenticalImages(t *testing.T) {
	_, _, err := accept.Fit(described(phantom.Series(16, 99)))
	assert.ErrorContains(t, err, "at least 100 usable images, and there are 99")
	for distinct := 1; distinct <= 2; distinct++ {
		_, _, err = accept.Fit(described(slices.Repeat(phantom.Series(16, distinct), 100)))
		assert.ErrorContains(t, err, "nearly all the same")
	}
}

func TestParseRefusesDamage(t *testing.T) {
	file := fit(t, phantom.Series(16, 100)).Encode()
	require.Less(t, len(file), accept.MaxFileBytes)
	first := slices.Index(file, '\n') + 2
	with := func(number int, value float64) []byte {
		changed := slices.Clone(file)
		binary.LittleEndian.PutUint64(changed[first+8*number:], math.Float64bits(value))
		return changed
	}
	for name, damaged := range map[string][]byte{
		"empty": nil, "cut": file[:len(file)-8], "longer": append(slices.Clone(file), 0),
		"newer": slices.Concat(file[:first-1], []byte{2}, file[first:]),
		"side":  with(0, 16.5), "contrast": with(1, 0), "limit": with(2, math.Inf(1)), "spread": with(4, 0), "mean": with(9, math.NaN()),
	} {
		_, err := accept.Parse(damaged)
		assert.Error(t, err, name)
	}
}

// The file has one length, so the fuzzer overwrites a part of a sound one.
func FuzzParse(f *testing.F) {
	file := fit(f, phantom.Series(16, 100)).Encode()
	f.Add(uint16(22), []byte{0, 0, 0, 0, 0, 0, 0x30, 0x40})
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		changed := slices.Clone(file)
		copy(changed[at:], patch)
		if check, err := accept.Parse(changed); err == nil {
			require.Equal(t, changed, check.Encode())
			require.Error(t, check.Decline(image.NewGray(image.Rect(0, 0, 16, 16))))
		}
	})
}

func BenchmarkDecline(b *testing.B) {
	images := phantom.Series(224, accept.MinFiles)
	check := fit(b, images)
	for b.Loop() {
		require.NoError(b, check.Decline(images[0]))
	}
}
