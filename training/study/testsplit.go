package study

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/recipe"
)

// testFingerprint changes with the test split's files, labels or patients. Without such a split it fails now,
// where evaluation would after all the training.
func testFingerprint(ctx context.Context, data string, r recipe.Recipe) (string, error) {
	split, err := dataset.OpenSplit(ctx, data, r.Task, r.Validation)
	if err != nil {
		return "", err
	}
	test := split.Test
	if len(test.Samples) == 0 {
		if test, err = dataset.OpenPart(ctx, data, dataset.Test); err != nil && !errors.Is(err, dataset.ErrNoPart) {
			return "", err
		}
	}
	// Data with no splits is itself every part.
	if err != nil || slices.Contains(test.Paths(), split.Train.Samples[0].Path) {
		return "", fmt.Errorf("%s has no test split to compare the variants on", data)
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%q\n", test.Classes)
	for _, sample := range test.Samples {
		fmt.Fprintf(digest, "%q %q %v\n", sample.Path, sample.Patient, sample.Labels)
		if info, err := os.Stat(sample.Path); err == nil {
			fmt.Fprintln(digest, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}
