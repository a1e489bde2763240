package pipeline

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"log/slog"
	"strings"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/run"
)

const (
	// maxCalibrationImages bounds the time that a large --calibrate folder costs.
	maxCalibrationImages = 200
	// outsideValidation is the share of --data that picks ensembles of outside weights, as in the papers.
	outsideValidation = 0.2
)

// ExportOptions say what to put in a bundle: the networks of a run or of a bundle, or weights that were trained elsewhere.
type ExportOptions struct {
	Run, Bundle string
	// Arch, Preprocess, Task and Classes describe Weights, which are NAME=FILE.
	Arch, Preprocess, Task string
	Classes, Weights       []string
	// Ensembles are NAME=A,B.
	Ensembles []string
	// Data is labelled images and Calibrate unlabelled ones. A run has its validation images instead.
	Data, Calibrate string
	// Accept is the images to fit the pixel check on. A run has its training images otherwise.
	Accept       string
	Rules        RuleChanges
	Default, Out string
	Streams
}

// Export writes a bundle and reports its models.
func Export(ctx context.Context, o ExportOptions) error {
	if o.Bundle != "" {
		return o.amend(ctx)
	}
	request := export.Request{Default: o.Default, Out: o.Out, Files: map[string][]byte{}, Progress: o.Progress}
	for _, ensemble := range o.Ensembles {
		name, members, found := strings.Cut(ensemble, "=")
		if !found {
			return fmt.Errorf("--ensemble %s: write NAME=A,B", ensemble)
		}
		request.Ensembles = append(request.Ensembles, bundle.Model{Name: name, Members: trimmed(strings.Split(members, ","))})
	}
	fill := o.fromWeights
	if o.Run != "" {
		fill = o.fromRun
	}
	split, err := fill(ctx, &request)
	if err != nil {
		return err
	}
	if request.Accept, err = o.Rules.apply(request.Accept); err != nil {
		return err
	}
	uses, err := o.uses(ctx, split)
	if errors.Is(err, fs.ErrNotExist) && o.Data == "" {
		err = fmt.Errorf("%w; if the run's data has moved, name it with --data", err)
	}
	if err != nil {
		return err
	}
	if uses.Recorded() {
		request.Files[bundle.UsesFile], request.Labels = uses.Encode(), split.Validation.Labels()
	}
	if err := o.addPixelCheck(ctx, request.Files, split.Train.Paths(), request.Accept, request.Input); err != nil {
		return err
	}
	if o.Run == "" && o.Accept == "" {
		slog.Warn("the bundle has no pixel check, so it will score images of any kind; --accept DIR fits one")
	}
	if request.Images, err = o.images(ctx, split.Validation.Paths(), request.Input); err != nil {
		return err
	}
	manifest, err := export.Write(ctx, request)
	if err != nil {
		return err
	}
	return report(o.Results, o.Out, manifest)
}

// fromRun fills request, and returns the run's images.
func (o ExportOptions) fromRun(ctx context.Context, request *export.Request) (dataset.Split, error) {
	dir := run.Dir(o.Run)
	record, err := dir.Record()
	if err != nil {
		return dataset.Split{}, err
	}
	split, err := dir.Split()
	if err != nil {
		return dataset.Split{}, err
	}
	request.Input, request.Task, request.Classes = record.Recipe.Preprocess, split.Train.Task, split.Train.Classes
	for _, name := range networkNames() {
		set, err := dir.Network(name)
		if err != nil {
			return dataset.Split{}, err
		}
		classifier := network.ViTOf(record.Recipe.Encoder().Arch, request.Signature(), set)
		request.Networks = append(request.Networks, export.Network{Name: name, Classifier: classifier, Weights: set})
	}
	request.Accept = record.Recipe.Accept
	if o.Data == "" {
		return split, nil
	}
	moved, err := openSplit(ctx, o.Data, record.Recipe)
	if err != nil {
		return dataset.Split{}, err
	}
	found, err := fingerprint(ctx, moved)
	if err == nil && found != record.FinetuneData {
		err = fmt.Errorf("%s does not hold the images and labels that %s was fine-tuned on", o.Data, dir)
	}
	return *moved, err
}

// fromWeights fills request, and returns the validation images of --data, if any.
// What the weights were trained on is not known.
func (o ExportOptions) fromWeights(ctx context.Context, request *export.Request) (labelled dataset.Split, err error) {
	request.Task, request.Classes = bundle.Task(o.Task), trimmed(o.Classes)
	describe, err := recipe.LoadArch(o.Arch)
	if err != nil {
		return dataset.Split{}, err
	}
	if request.Input, err = recipe.LoadPreprocess(o.Preprocess); err != nil {
		return dataset.Split{}, err
	}
	for _, named := range o.Weights {
		name, path, found := strings.Cut(named, "=")
		if !found {
			return dataset.Split{}, fmt.Errorf("--weights %s: write NAME=FILE", named)
		}
		set, _, err := weights.Read(path)
		if err != nil {
			return dataset.Split{}, err
		}
		request.Networks = append(request.Networks, export.Network{Name: name, Classifier: describe(request.Signature(), set), Weights: set})
	}
	if o.Data == "" {
		return dataset.Split{}, nil
	}
	split, err := openSplit(ctx, o.Data, recipe.Recipe{Task: request.Task, Validation: outsideValidation, Preprocess: request.Input})
	if err != nil {
		return dataset.Split{}, err
	}
	labelled.Validation, err = split.Validation.As(request.Task, request.Classes)
	return labelled, err
}

// images returns the model inputs that export checks on.
func (o ExportOptions) images(ctx context.Context, labelled []string, preprocess dicomio.Preprocess) ([]*image.Gray, error) {
	switch {
	case len(labelled) > 0:
		return dataset.Decode(ctx, labelled, dataset.AsServed(preprocess), o.Progress)
	case o.Calibrate != "":
		paths, err := dataset.Images(o.Calibrate)
		if err != nil {
			return nil, err
		}
		return dataset.Decode(ctx, export.Spread(paths, maxCalibrationImages), dataset.AsServed(preprocess), o.Progress)
	}
	slog.Warn("checking on drawn phantoms; --calibrate DIR checks on real images")
	return phantom.Series(preprocess.Size, 8), nil
}

func trimmed(names []string) (clean []string) {
	for _, name := range names {
		clean = append(clean, strings.TrimSpace(name))
	}
	return clean
}
