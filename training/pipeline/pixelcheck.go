package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/parallel"
	"github.com/currimae/currimae/training/progress"
)

// manyDeclined is the share of its own images from which a pixel check is warned of.
const manyDeclined = 0.01

// addPixelCheck puts among files a check that is fitted on --accept, or else on the training images, if any.
func (o ExportOptions) addPixelCheck(ctx context.Context, files map[string][]byte, trainedOn []string, rules accept.Rules, preprocess dicomio.Preprocess) (err error) {
	paths := trainedOn
	if o.Accept != "" {
		if paths, err = dataset.Images(o.Accept); err != nil {
			return fmt.Errorf("--accept: %w", err)
		}
	} else if len(paths) == 0 {
		return nil
	}
	samples, err := o.describeAll(ctx, export.Spread(paths, accept.EnoughImages), rules, preprocess)
	if err != nil {
		return err
	}
	check, declined, err := accept.Fit(samples)
	switch {
	case err != nil && o.Accept != "":
		return fmt.Errorf("--accept %s: %w", o.Accept, err)
	case err != nil:
		slog.Warn("the bundle has no pixel check, so it will score images of any kind; export --bundle with --accept adds one", "cause", err)
		return nil
	case declined > manyDeclined:
		slog.Warn("the pixel check declines many of its own images: some may be of another kind", "share", fmt.Sprintf("%.1f%%", 100*declined))
	}
	slog.Info("fitted the pixel check", "files", len(samples), "declined_in_cross_validation", fmt.Sprintf("%.1f%%", 100*declined))
	files[bundle.PixelCheckFile] = check.Encode()
	return nil
}

// describeAll leaves out the files that the bundle would not score anyway, as a site's folder holds some.
func (o ExportOptions) describeAll(ctx context.Context, paths []string, rules accept.Rules, preprocess dicomio.Preprocess) ([][]accept.Sample, error) {
	bar := progress.New(o.Progress, "pixel check", len(paths))
	samples := make([][]accept.Sample, len(paths))
	var mutex sync.Mutex
	leftOut := map[string]int{}
	err := parallel.Each(ctx, len(paths), func(ctx context.Context, i int) (err error) {
		if samples[i], err = describe(ctx, paths[i], accept.EnoughImages/len(paths), rules, preprocess); err != nil {
			cause := "the file cannot be read"
			if declined, ok := errors.AsType[*accept.Declined](err); ok {
				cause = declined.Message
			}
			mutex.Lock()
			leftOut[cause]++
			mutex.Unlock()
		}
		return bar.Add(1)
	})
	progress.End(bar)
	if err != nil {
		return nil, err
	}
	for _, cause := range slices.Sorted(maps.Keys(leftOut)) {
		slog.Warn("left out of the pixel check", "files", leftOut[cause], "cause", cause)
	}
	return slices.DeleteFunc(samples, func(frames []accept.Sample) bool { return frames == nil }), nil
}

// describe measures at most limit frames of a file, evenly spaced.
func describe(ctx context.Context, path string, limit int, rules accept.Rules, preprocess dicomio.Preprocess) (samples []accept.Sample, err error) {
	file, err := preprocess.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := rules.Decline(file); err != nil {
		return nil, err
	}
	count := min(limit, file.Frames())
	for i := range count {
		inputs, err := file.Inputs(ctx, (2*i+1)*file.Frames()/(2*count), preprocess)
		if err != nil {
			return nil, err
		}
		for _, input := range inputs {
			if sample := accept.Describe(input.Pixels); !sample.Blank() {
				samples = append(samples, sample)
			}
		}
	}
	if samples == nil {
		return nil, &accept.Declined{Reason: accept.Pixels, Message: "the image is blank"}
	}
	return samples, nil
}
