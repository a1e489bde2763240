package explain

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/parallel"
	"github.com/currimae/currimae/training/progress"
	"github.com/currimae/currimae/training/trainer"
	"github.com/currimae/currimae/training/tsne"
)

// chunk is how many images are held at once.
const chunk = 64

// labelled is the images of t-SNE: the test split of --data if it has one, else all of it, or the run's own.
func (d *drawing) labelled(ctx context.Context) (dataset.Set, error) {
	if d.Data == "" {
		return d.heldOut()
	}
	set, err := dataset.OpenPart(ctx, d.Data, dataset.Test)
	if errors.Is(err, dataset.ErrNoPart) {
		set, err = dataset.OpenPart(ctx, d.Data, dataset.All)
	}
	if err == nil {
		set.Log()
	}
	return set, err
}

func (d *drawing) drawTSNE(ctx context.Context, set dataset.Set) error {
	samples := slices.Clone(set.Samples)
	// Shuffled, no class is drawn on top of the others.
	trainer.Random(d.Seed, TSNE).Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
	samples = samples[:min(len(samples), d.Points)]

	var points []Point
	var features []float64
	bar := progress.New(d.Progress, "features", len(samples))
	defer progress.End(bar)
	for part := range slices.Chunk(samples, chunk) {
		read, inputs := d.readSamples(ctx, part)
		rows, err := d.networks.features(ctx, inputs)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		for i, sample := range read {
			point := Point{Source: Source{Path: scorefile.EscapePath(sample.Path), Hip: sample.Hip}, Labels: []string{}}
			for class, present := range sample.Labels {
				if present {
					point.Labels = append(point.Labels, set.Classes[class])
				}
			}
			points, features = append(points, point), append(features, rows[i]...)
		}
		_ = bar.Add(len(part))
	}
	if len(points) == 0 {
		return fmt.Errorf("no image of %s could be read", set.Source)
	}

	places, err := tsne.Embed(ctx, mat.NewDense(len(points), len(features)/len(points), features))
	if err != nil {
		return err
	}
	for i, place := range places {
		points[i].X, points[i].Y = place[0], place[1]
	}
	title := "t-SNE of the features of " + d.model.Name
	if len(points) < len(set.Samples) {
		title += fmt.Sprintf(", for %d of %d samples", len(points), len(set.Samples))
	}
	picture, err := scatter(title, points)
	if err != nil {
		return err
	}
	d.index.Points = points
	return d.save(Picture{Kind: TSNE}, picture, TSNE, d.model.Name)
}

// readSamples decodes on every core, and returns the samples that it could read with their inputs.
func (d *drawing) readSamples(ctx context.Context, samples []dataset.Sample) (read []dataset.Sample, inputs []*image.Gray) {
	all, failures := make([]*image.Gray, len(samples)), make([]error, len(samples))
	// The caller sees to an interruption.
	_ = parallel.Each(ctx, len(samples), func(ctx context.Context, i int) error {
		all[i], failures[i] = d.inputOf(ctx, samples[i])
		return nil
	})
	for i, sample := range samples {
		if all[i] != nil {
			read, inputs = append(read, sample), append(inputs, all[i])
		} else if ctx.Err() == nil {
			d.skip(sample.Path, failures[i])
		}
	}
	return read, inputs
}

func (d *drawing) inputOf(ctx context.Context, sample dataset.Sample) (*image.Gray, error) {
	file, err := d.bundle.Preprocess.ReadFile(sample.Path)
	if err != nil {
		return nil, err
	}
	if file.Frames() != 1 {
		return nil, fmt.Errorf("it has %d frames, and one row of labels", file.Frames())
	}
	inputs, err := file.Inputs(ctx, 0, d.bundle.Preprocess)
	if err != nil {
		return nil, err
	}
	place := slices.IndexFunc(inputs, func(input dicomio.Input) bool { return input.Hip == sample.Hip })
	if place < 0 {
		return nil, errors.New("its labels and the model must both be of hips, or both of whole images")
	}
	return inputs[place].Pixels, nil
}
