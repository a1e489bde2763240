// Package export writes classifiers and their ensembles as a bundle of ONNX files, each checked against GoMLX.
package export

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"maps"
	"slices"

	"github.com/currimae/currimae/export/onnxgraph"
	"github.com/currimae/currimae/models/bundle"
)

// Write puts the whole bundle at request.Out, or leaves that place as it was.
func Write(ctx context.Context, request Request) (bundle.Manifest, error) {
	if err := request.validate(); err != nil {
		return bundle.Manifest{}, err
	}
	writer, err := bundle.Create(request.Out)
	if err != nil {
		return bundle.Manifest{}, err
	}
	defer writer.Discard()
	for name, data := range request.Files {
		if _, err := writer.Add(name, data); err != nil {
			return bundle.Manifest{}, err
		}
	}

	e := exporter{
		Request: request, writer: writer,
		files: map[string][]byte{}, reference: Scores{}, scores: Scores{},
		reduced: map[bundle.Precision]Scores{},
	}
	if e.checked, err = spreadImages(request.Images, checkedImages); err != nil {
		return bundle.Manifest{}, err
	}
	switch {
	case request.Plain:
		e.Input.DecodeWhole = true
	case request.Images.Len() >= minGateImages:
		e.reduced[bundle.Int8], e.reduced[bundle.FP16] = Scores{}, Scores{}
	default:
		slog.Warn("too few real images to measure on: writing fp32 only, and every file will be decoded whole", "needed", minGateImages)
		e.Input.DecodeWhole = true
	}
	for _, network := range request.Networks {
		if err := e.convert(ctx, network); err != nil {
			return bundle.Manifest{}, fmt.Errorf("exporting %s: %w", network.Name, err)
		}
	}
	manifest := e.manifest(e.scores)
	for i := range manifest.Models {
		if err := e.add(ctx, &manifest.Models[i]); err != nil {
			return bundle.Manifest{}, fmt.Errorf("exporting %s: %w", manifest.Models[i].Name, err)
		}
	}
	return manifest, writer.Commit(manifest)
}

// exporter holds what is known of each network, by its name.
type exporter struct {
	Request
	writer  *bundle.Writer
	checked []*image.Gray
	files   map[string][]byte
	// reference is GoMLX's scores on the checked images. The others are the ONNX files' scores on all.
	reference, scores Scores
	reduced           map[bundle.Precision]Scores
}

func (e *exporter) convert(ctx context.Context, network Network) (err error) {
	name, classifier := network.Name, network.Classifier
	slog.Info("converting to ONNX", "model", name)
	if e.reference[name], err = referenceScores(ctx, classifier, network.Weights, e.checked); err != nil {
		return err
	}
	plain, err := toONNX(classifier, network.Weights)
	if err != nil {
		return err
	}
	plain = e.manifest(nil).Label(plain) // ensembles and reduced precisions inherit it
	if e.files[name], err = onnxgraph.Streamline(plain); err != nil {
		return err
	}
	if e.scores[name], err = onnxScores(ctx, e.files[name], e.Images, name+" fp32", e.Progress); err != nil {
		return err
	}
	if e.Input.MayReduce() {
		bears, err := e.bearsRounding(ctx, name, e.files[name], e.scores[name])
		if err != nil {
			return err
		}
		if !bears {
			slog.Info("one grey level moves the scores, so every file will be decoded whole", "model", name)
			e.Input.DecodeWhole = true
		}
	}
	for _, precision := range slices.Sorted(maps.Keys(e.reduced)) {
		file, scores, err := e.reduce(ctx, name, plain, precision)
		if errors.Is(err, onnxgraph.ErrNoBlocks) {
			slog.Info("only transformers are written in this precision", "model", name, "precision", precision)
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", precision, err)
		}
		e.reduced[precision][name] = scores
		if _, err := e.writer.Add(bundle.FileName(name, precision), file); err != nil {
			return err
		}
	}
	return nil
}

// add checks a model's file, stages it, and fills in the model's figures.
func (e *exporter) add(ctx context.Context, model *bundle.Model) (err error) {
	file := e.files[model.Name]
	if len(model.Members) > 0 {
		var members [][]byte
		for _, name := range model.Members {
			members = append(members, e.files[name])
		}
		if file, err = onnxgraph.Average(members); err != nil {
			return err
		}
	}
	if model.ExportError, err = check(ctx, file, e.checked, e.reference.Mean(*model)); err != nil {
		return err
	}
	scores := e.scores.Mean(*model)
	if e.Labels != nil {
		model.Validation = validation(scores, e.Labels)
	}
	model.Precisions = map[bundle.Precision]bundle.Agreement{}
	for precision, reduced := range e.reduced {
		if !slices.ContainsFunc(model.Networks(), func(name string) bool { return reduced[name] == nil }) {
			model.Precisions[precision] = e.agreement(scores, reduced.Mean(*model))
		}
	}
	_, err = e.writer.Add(bundle.FileName(model.Name, bundle.FP32), file)
	return err
}
