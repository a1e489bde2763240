package trainer

import (
	"context"
	"image"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// Bytes lays model inputs out as the tensor [batch,1,size,size] of grey levels, a quarter of their size as floats.
func Bytes(images []*image.Gray) *tensors.Tensor {
	pixels := make([]uint8, 0, len(images)*len(images[0].Pix))
	for _, img := range images {
		pixels = append(pixels, img.Pix...)
	}
	return tensors.FromFlatDataAndDimensions(pixels, len(images), 1, images[0].Rect.Dy(), images[0].Rect.Dx())
}

// Levels turns what Bytes gave into the levels in 0..1 that networks take.
func Levels(bytes *graph.Node) *graph.Node {
	return graph.DivScalar(graph.ConvertDType(bytes, dtypes.Float32), 255)
}

// Example is one use of an image, with its own random stream for augmentation and masks.
type Example struct {
	Index int
	RNG   *rand.Rand
}

// examples returns the batch of a step, which depends on nothing but the cycle's seed and name, and the step.
func (c Cycle) examples(step int) []Example {
	order, draws := newShuffle(c.Images, Random(c.Seed, c.Name, "order", c.epochOf(step))), Random(c.Seed, c.Name, "draws", step)
	examples := make([]Example, c.imagesIn(step))
	for i := range examples {
		examples[i] = Example{Index: order.at(c.placeOf(step)*c.Batch + i), RNG: rand.New(rand.NewPCG(draws.Uint64(), draws.Uint64()))}
	}
	return examples
}

// promise is a micro-batch that a worker is making.
type promise struct {
	MicroBatch
	err  error
	made chan struct{}
}

// feed makes micro-batches on every core, ahead of the steps, and hands them over in order.
type feed struct {
	promises chan *promise
	cancel   func()
	workers  sync.WaitGroup
}

func (c Cycle) startFeed(firstStep int) *feed {
	ctx, cancel := context.WithCancel(context.Background())
	// A whole step is ready in time, and no core is idle even where a step is one micro-batch.
	f := &feed{promises: make(chan *promise, c.Batch/c.MicroBatch+runtime.GOMAXPROCS(0)), cancel: cancel}
	f.workers.Go(func() {
		for step := firstStep; step < c.steps(); step++ {
			for examples := range slices.Chunk(c.examples(step), c.MicroBatch) {
				p := &promise{MicroBatch: MicroBatch{Images: len(examples)}, made: make(chan struct{})}
				select {
				case f.promises <- p:
				case <-ctx.Done():
					return
				}
				f.workers.Go(func() {
					defer close(p.made)
					p.Inputs, p.err = c.Inputs(examples)
				})
			}
		}
	})
	return f
}

// next returns the batch of the next step, which has the given number of images.
func (f *feed) next(images int) (batch []MicroBatch, err error) {
	for images > 0 {
		p := <-f.promises
		if <-p.made; p.err != nil {
			return nil, p.err
		}
		batch, images = append(batch, p.MicroBatch), images-p.Images
	}
	return batch, nil
}

// stop returns when no worker reads an image any more.
func (f *feed) stop() {
	f.cancel()
	f.workers.Wait()
}
