package pipeline

import (
	"context"
	"fmt"
	"image"
	"log/slog"
	"strings"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/trainer"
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
	// Cache is the folder of a run's decoded images, or empty for the user's.
	Cache string
	// Plain leaves out the reduced precisions and the pixel check, for a bundle that is only evaluated.
	Plain bool
	Streams
}

// Export writes a bundle and reports its models.
func Export(ctx context.Context, o ExportOptions) error {
	if o.Bundle != "" {
		return o.amend(ctx)
	}
	if bundle.HoldsThresholds(o.Out) {
		return fmt.Errorf("%s has tuned thresholds, which a new export would lose: move it away, or change what it accepts with export --bundle", o.Out)
	}
	request := export.Request{Default: o.Default, Out: o.Out, Plain: o.Plain, Files: map[string][]byte{}, Progress: o.Progress}
	for _, ensemble := range o.Ensembles {
		name, members, found := strings.Cut(ensemble, "=")
		if !found {
			return fmt.Errorf("--ensemble %s: write NAME=A,B", ensemble)
		}
		request.Ensembles = append(request.Ensembles, bundle.Model{Name: name, Members: trimmed(strings.Split(members, ","))})
	}
	if o.Run != "" {
		return o.fromRun(ctx, request)
	}
	return o.fromWeights(ctx, request)
}

// write adds the rules and the pixel check to a request, and writes its bundle.
func (o ExportOptions) write(ctx context.Context, request export.Request, trainedOn []string) (err error) {
	if request.Accept, err = o.Rules.apply(request.Accept); err != nil {
		return err
	}
	if o.Plain {
		trainedOn = nil
	}
	if err := o.addPixelCheck(ctx, request.Files, trainedOn, request.Accept, request.Input); err != nil {
		return err
	}
	manifest, err := export.Write(ctx, request)
	if err != nil {
		return err
	}
	return report(o.Results, o.Out, manifest)
}

// fromWeights writes the bundle of weights from elsewhere. What they were trained on is not known.
func (o ExportOptions) fromWeights(ctx context.Context, request export.Request) error {
	request.Task, request.Classes = bundle.Task(o.Task), trimmed(o.Classes)
	describe, err := recipe.LoadArch(o.Arch)
	if err != nil {
		return err
	}
	if request.Input, err = recipe.LoadPreprocess(o.Preprocess); err != nil {
		return err
	}
	for _, named := range o.Weights {
		name, path, found := strings.Cut(named, "=")
		if !found {
			return fmt.Errorf("--weights %s: write NAME=FILE", named)
		}
		set, _, err := weights.Read(path)
		if err != nil {
			return err
		}
		request.Networks = append(request.Networks, export.Network{Name: name, Classifier: describe(request.Signature(), set), Weights: set})
	}
	labelled, err := o.addLabels(ctx, &request)
	if err != nil {
		return err
	}
	images, err := o.images(ctx, labelled, request.Input)
	if err != nil {
		return err
	}
	if request.Images = trainer.InMemory(images); o.Accept == "" {
		slog.Warn("the bundle has no pixel check, so it will score images of any kind; --accept DIR fits one")
	}
	return o.write(ctx, request, nil)
}

// addLabels gives request the labels of the validation split of --data, if any, and returns its paths.
func (o ExportOptions) addLabels(ctx context.Context, request *export.Request) ([]string, error) {
	if o.Data == "" {
		return nil, nil
	}
	split, err := openSplit(ctx, o.Data, recipe.Recipe{Task: request.Task, Validation: outsideValidation, Setup: method.Setup{Preprocess: request.Input}})
	if err != nil {
		return nil, err
	}
	validation, err := split.Validation.As(request.Task, request.Classes)
	if err != nil {
		return nil, err
	}
	digests, err := dataset.Digests(ctx, validation.Paths())
	if err != nil {
		return nil, err
	}
	var uses bundle.Uses
	uses.Add(bundle.Validated, digests)
	request.Files[bundle.UsesFile], request.Labels = uses.Encode(), validation.Labels()
	return validation.Paths(), nil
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
