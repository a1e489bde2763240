package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/run"
)

// uses records which images made the bundle.
func (o ExportOptions) uses(ctx context.Context, split dataset.Split) (uses bundle.Uses, err error) {
	for use, set := range map[bundle.Use]dataset.Set{bundle.Trained: split.Train, bundle.Validated: split.Validation, bundle.HeldOut: split.Test} {
		digests, err := dataset.Digests(ctx, set.Paths())
		if err != nil {
			return bundle.Uses{}, err
		}
		uses.Add(use, digests)
	}
	if o.Run == "" {
		return uses, nil
	}
	digests, err := run.Dir(o.Run).PretrainingDigests()
	if errors.Is(err, fs.ErrNotExist) {
		slog.Warn("the list of the pretraining images is gone, so the bundle will not record them", "cause", err)
		return uses, nil
	}
	uses.Add(bundle.Pretrained, digests)
	return uses, err
}
