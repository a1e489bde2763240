package servetest

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
)

// Picture is the seed of a noise image that the networks take with no resizing.
type Picture uint64

// Black is the one picture that is not noise.
const Black Picture = 0

func (p Picture) grey() *image.Gray {
	grey := image.NewGray(image.Rect(0, 0, Size, Size))
	if p != Black {
		random := rand.New(rand.NewPCG(uint64(p), 1))
		for index := range grey.Pix {
			grey.Pix[index] = uint8(random.Uint32())
		}
	}
	return grey
}

// Input is the picture as a model's input.
func (p Picture) Input() []float32 {
	var input []float32
	for _, level := range p.grey().Pix {
		input = append(input, float32(level)/255)
	}
	return input
}

// PNG is the picture as a file.
func (p Picture) PNG(t testing.TB) []byte {
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, p.grey()))
	return file.Bytes()
}

// DICOM is a MONOCHROME1 file with a frame for each picture.
func DICOM(t testing.TB, pictures ...Picture) []byte {
	return Instance(t, dicomwrite.Header{}, pictures...)
}

// Instance is DICOM under a header.
func Instance(t testing.TB, header dicomwrite.Header, pictures ...Picture) []byte {
	var frames []*image.Gray
	for _, picture := range pictures {
		frames = append(frames, picture.grey())
	}
	file, err := header.Radiograph(dicomwrite.Monochrome1, frames...)
	require.NoError(t, err)
	return file
}
