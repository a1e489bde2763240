package models

import (
	"context"
	"image"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/currimae/currimae/dicomio"
)

// predictBatch keeps the activations of a forward pass near the cache.
const predictBatch = 16

// Pixels lays a model's inputs end to end, as levels in 0..1.
func Pixels(images []*image.Gray) []float32 {
	size := len(images[0].Pix)
	pixels := make([]float32, len(images)*size)
	for i, img := range images {
		dicomio.Input{Pixels: img}.Floats(pixels[i*size : (i+1)*size])
	}
	return pixels
}

// Batch returns a model's inputs as the tensor [batch,1,size,size].
func Batch(images []*image.Gray) *tensors.Tensor {
	size := images[0].Rect.Size()
	return tensors.FromFlatDataAndDimensions(Pixels(images), len(images), 1, size.Y, size.X)
}

// Predict runs exec, whose only input is a Batch, over any number of images and joins the results.
func Predict(ctx context.Context, exec *model.Exec, images []*image.Gray) ([]float32, error) {
	var all []float32
	for batch := range slices.Chunk(images, predictBatch) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		values, err := Run(exec, Batch(batch))
		if err != nil {
			return nil, err
		}
		all = append(all, values...)
	}
	return all, nil
}
