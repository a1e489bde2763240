package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/cache"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/run"
)

// export writes the run's own bundle, unless that is up to date.
func (t *training) export(ctx context.Context) error {
	how, err := json.Marshal([]any{t.record.Recipe.Accept, t.record.Recipe.Networks(), t.plain})
	if err != nil {
		return err
	}
	before, err := bundle.Open(t.dir.Bundle())
	if err == nil && t.dir.IsExported(string(how)) {
		return report(t.Results, t.dir.Bundle(), before.Manifest)
	}
	if err := Export(ctx, ExportOptions{Run: string(t.dir), Out: t.dir.Bundle(), Cache: t.cache, Plain: t.plain, Streams: t.Streams}); err != nil {
		return err
	}
	if before != nil {
		slog.Warn("replaced the run's bundle, and with it any change that export --bundle had made", "version_before", before.Version())
	}
	return t.dir.MarkExported(string(how))
}

// fromRun writes the bundle of a run's networks.
func (o ExportOptions) fromRun(ctx context.Context, request export.Request) error {
	dir := run.Dir(o.Run)
	record, err := dir.Record()
	if err != nil {
		return err
	}
	split, err := dir.Split()
	if err != nil {
		return err
	}
	r := record.Recipe
	request.Input, request.Task, request.Classes, request.Accept = r.Preprocess, split.Train.Task, split.Train.Classes, r.Accept
	for _, name := range r.Networks() {
		set, err := dir.Network(name)
		if err != nil {
			return err
		}
		request.Networks = append(request.Networks, export.Network{Name: name, Classifier: r.Plan().Classifier(request.Signature()), Weights: set})
	}
	store, err := cache.New(o.Cache, o.Progress)
	if err != nil {
		return err
	}
	labelled, err := o.findLabelled(ctx, store, record, &split)
	if errors.Is(err, fs.ErrNotExist) && o.Data == "" {
		err = fmt.Errorf("%w; if the run's data has moved, name it with --data", err)
	}
	if err != nil {
		return err
	}
	uses, err := usesOf(dir, labelled, r.Plan().Supervised)
	if err != nil {
		return err
	}
	validation, err := labelled.validation.open(store)
	if err != nil {
		return err
	}
	defer validation.Close()
	request.Files[bundle.UsesFile], request.Images, request.Labels = uses.Encode(), validation, labelled.validation.Labels()
	return o.write(ctx, request, slices.Compact(labelled.train.Paths()))
}

// findLabelled brings the run's validation images into the cache, from where its split or --data says. Files that
// the cache knows are not read.
func (o ExportOptions) findLabelled(ctx context.Context, store *cache.Cache, record run.Record, split *dataset.Split) (_ parts, err error) {
	r, moved := record.Recipe, o.Data != ""
	if moved {
		if split, err = openSplit(ctx, o.Data, r); err != nil {
			return parts{}, err
		}
	}
	labelled := partsOf(split, r.Preprocess)
	labelled.validation.group.Views = []dataset.View{dataset.AsServed(r.Preprocess)}
	if moved { // only decoding tells which files training skipped
		labelled.train.group.Views = []dataset.View{r.Plan().Finetune.ViewFor(r.Preprocess)}
	}
	files, err := store.Add(ctx, labelled.groups()...)
	if err != nil {
		return parts{}, err
	}
	listed, skips := labelled.settle(files)
	if moved && (listed != record.FinetuneData || skips != record.FinetuneSkips) {
		return parts{}, fmt.Errorf("%s does not hold the images and labels that %s was fine-tuned on", o.Data, o.Run)
	}
	for _, group := range labelled.groups() {
		if lost := slices.IndexFunc(files[group], func(file cache.File) bool { return file.Skipped }); lost >= 0 && !moved {
			return parts{}, fmt.Errorf("%s can no longer be read; restore it, or name a whole copy of the data with --data", group.Paths[lost])
		}
	}
	return labelled, nil
}

// usesOf records which images made a run's bundle.
func usesOf(dir run.Dir, labelled parts, supervised bool) (uses bundle.Uses, err error) {
	uses.Add(bundle.Trained, digestsOf(labelled.train.files))
	uses.Add(bundle.Validated, digestsOf(labelled.validation.files))
	uses.Add(bundle.HeldOut, digestsOf(labelled.test.files))
	digests, err := dir.PretrainingDigests()
	if errors.Is(err, fs.ErrNotExist) {
		slog.Warn("the list of the pretraining images is gone, so the bundle will not record them", "cause", err)
		return uses, nil
	}
	if supervised { // their labels were seen, so eval must not test on them
		uses.Add(bundle.Trained, digests)
	}
	uses.Add(bundle.Pretrained, digests)
	return uses, err
}
