package pipeline

import (
	"image"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/run"
)

func openBundle(t *testing.T, dir string) *bundle.Bundle {
	opened, err := bundle.Open(dir)
	require.NoError(t, err)
	return opened
}

func upsideDown(img *image.Gray) *image.Gray {
	turned := &image.Gray{Pix: slices.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect}
	slices.Reverse(turned.Pix)
	return turned
}

func TestARunsBundleKnowsItsImagesAndASiteCanFitItAgain(t *testing.T) {
	o := tinyOptions(t)
	require.NoError(t, phantom.WriteSet(o.Data, 16, 140))
	o.Set = append(o.Set, "accept.modalities=[CR]", "accept.age_below=10", "finetune.epochs=1")
	require.NoError(t, Train(t.Context(), o))
	dir := run.Dir(o.Out).Bundle()
	trained := openBundle(t, dir)
	require.Equal(t, accept.Rules{Modalities: []string{"CR"}, AgeBelow: 10}, trained.Accept)
	images := phantom.Series(16, 201)
	unseen := images[200]
	require.NoError(t, trained.DeclineInput(unseen))
	require.Error(t, trained.DeclineInput(upsideDown(unseen)))

	uses, err := trained.Uses()
	require.NoError(t, err)
	split, err := run.Dir(o.Out).Split()
	require.NoError(t, err)
	for want, set := range map[bundle.Use]dataset.Set{bundle.Pretrained | bundle.Trained: split.Train, bundle.Validated: split.Validation} {
		digests, err := dataset.Digests(t.Context(), set.Paths())
		require.NoError(t, err)
		require.Equal(t, len(digests), uses.Count(want))
		for _, digest := range digests {
			require.Equal(t, want, uses.Of(digest))
		}
	}

	// The site's files are volumes that hang the other way up, beside a blank one and a broken one.
	site := t.TempDir()
	save := func(name string, frames ...*image.Gray) {
		file, err := dicomwrite.Radiograph(dicomwrite.Monochrome1, frames...)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(site, name+".dcm"), file, 0o644))
	}
	for i := range accept.MinFiles {
		save(strconv.Itoa(i), upsideDown(images[2*i]), upsideDown(images[2*i+1]))
	}
	save("blank", image.NewGray(unseen.Rect))
	require.NoError(t, os.WriteFile(filepath.Join(site, "broken.dcm"), []byte("DICM"), 0o644))
	require.NoError(t, os.RemoveAll(o.Data))

	again := ExportOptions{Bundle: dir, Accept: site, Rules: RuleChanges{Views: []string{"AP"}}, Out: dir, Streams: o.Streams}
	require.ErrorContains(t, Export(t.Context(), again), "at least 100 usable images, and there are 0", "the site's views are PA")
	require.Equal(t, trained.Version(), openBundle(t, dir).Version())
	again.Rules = RuleChanges{Views: []string{"AP", " PA"}, AgeBelow: new(0.0)}
	require.NoError(t, Export(t.Context(), again))
	refitted := openBundle(t, dir)
	require.Equal(t, accept.Rules{Modalities: []string{"CR"}, Views: []string{"AP", "PA"}}, refitted.Accept)
	require.Error(t, refitted.DeclineInput(unseen))
	require.NoError(t, refitted.DeclineInput(upsideDown(unseen)))
	require.Equal(t, trained.Models, refitted.Models)
	require.Equal(t, trained.SHA256[bundle.UsesFile], refitted.SHA256[bundle.UsesFile])
}

func TestTooFewTrainingImagesGiveABundleWithoutAPixelCheck(t *testing.T) {
	o := tinyOptions(t)
	require.NoError(t, Train(t.Context(), o))
	trained := openBundle(t, run.Dir(o.Out).Bundle())
	require.False(t, trained.HasPixelCheck())
	require.NoError(t, trained.DeclineInput(image.NewGray(image.Rect(0, 0, 16, 16))))
	err := Export(t.Context(), ExportOptions{Run: o.Out, Accept: o.Data, Out: t.TempDir(), Streams: o.Streams})
	require.ErrorContains(t, err, "at least 100 usable images, and there are 40")
}

func TestNoExportLosesTunedThresholds(t *testing.T) {
	o := tinyOptions(t)
	o.Set = append(o.Set, "method=scratch")
	require.NoError(t, Train(t.Context(), o))
	dir, tuned := run.Dir(o.Out).Bundle(), map[string]float32{"opacity": 0.25}
	_, err := openBundle(t, dir).Amend(dir, bundle.Amendment{Manifest: func(m *bundle.Manifest) { m.Models[0].Thresholds = tuned }})
	require.NoError(t, err)
	require.NoError(t, Train(t.Context(), o), "there is nothing to export")
	o.Set = append(o.Set, "accept.age_below=5")
	require.ErrorContains(t, Train(t.Context(), o), "has tuned thresholds")
	require.ErrorContains(t, Export(t.Context(), ExportOptions{Run: o.Out, Out: dir, Streams: o.Streams}), "has tuned thresholds")
	require.NoError(t, Export(t.Context(), ExportOptions{Bundle: dir, Rules: RuleChanges{AgeBelow: new(5.0)}, Out: dir, Streams: o.Streams}))
	require.Equal(t, tuned, openBundle(t, dir).Models[0].Thresholds)
	require.NoError(t, os.Rename(dir, dir+"-tuned"))
	require.NoError(t, Train(t.Context(), o))
}
