package gxmae

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/training/glcm"
	"github.com/currimae/currimae/training/parallel"
	"github.com/currimae/currimae/training/trainer"
)

// curriculum gives each stage a longer start of the images in order of entropy, and the last all of them.
func curriculum(ctx context.Context, images trainer.Labelled, stages, levels int) (lessons []trainer.Labelled, err error) {
	slog.Info("ordering the images by the entropy of their texture", "images", images.Len())
	order, err := simplestFirst(ctx, images, levels)
	if err != nil {
		return nil, err
	}
	for stage := 1; stage <= stages; stage++ {
		lessons = append(lessons, trainer.Subset{Of: images, Places: order[:(len(order)*stage+stages-1)/stages]})
	}
	return lessons, nil
}

// simplestFirst sorts by lowest entropy, then by highest energy, and then keeps the order of the list.
func simplestFirst(ctx context.Context, images trainer.Images, levels int) ([]int32, error) {
	order, entropy, energy := make([]int32, images.Len()), make([]float64, images.Len()), make([]float64, images.Len())
	err := parallel.Each(ctx, len(order), func(_ context.Context, i int) error {
		img, err := images.Image(i)
		if err != nil {
			return err
		}
		matrix := glcm.Of(img, levels)
		order[i], entropy[i], energy[i] = int32(i), matrix.Entropy(), matrix.Energy()
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(entropy[a], entropy[b]), cmp.Compare(energy[b], energy[a]), cmp.Compare(a, b))
	})
	return order, nil
}
