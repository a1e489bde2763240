package hip

import (
	"image"
	"image/draw"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/conv"
	"github.com/currimae/currimae/models/hipnet"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/pretrain"
	"github.com/currimae/currimae/training/trainer"
)

const sheetHips = 8

// withRegion caches each crop with its Region below it. Raise the number in its name with any change to Region.
func withRegion(input dicomio.Preprocess) dataset.View {
	return dataset.FromServed("region1-", input, func(hip dicomio.Input) *image.Gray {
		both := slices.Concat(hip.Pixels.Pix, Region(hip.Landmarks, input.Size).Pix)
		return &image.Gray{Pix: both, Stride: input.Size, Rect: image.Rect(0, 0, input.Size, 2*input.Size)}
	})
}

// pretraining has the autoencoder redraw masked crops, with no augmentation.
type pretraining struct {
	pretrain.Input
	masking Masking
	network hipnet.Autoencoder
}

func (p pretraining) stage(settings pretrain.Settings) pretrain.Stage {
	epochs, perEpoch := settings.Length(p.Images.Len(), 1)
	return pretrain.Stage{Sheet: p.sheet, Task: trainer.Task{
		Objective: trainer.Objective{Specs: p.network.Specs(), Statistics: p.network.Statistics(), Loss: p.loss},
		Optimiser: settings.Optimiser(),
		Cycle: trainer.Cycle{
			Settings: settings.Settings, Name: "mask " + string(p.masking.Strategy),
			Images: p.Images.Len(), Passes: epochs, PerEpoch: perEpoch, Inputs: p.inputs,
		},
	}}
}

func (p pretraining) loss(params models.Params, inputs []*graph.Node) trainer.Outcome {
	pass := conv.NewPass(params, true)
	loss := p.network.Loss(pass, trainer.Levels(inputs[0]), trainer.Levels(inputs[1]))
	return trainer.Outcome{Loss: loss, Statistics: pass.Statistics}
}

func (p pretraining) inputs(examples []trainer.Example) ([]any, error) {
	masked, crops, err := p.mask(examples)
	if err != nil {
		return nil, err
	}
	return []any{trainer.Bytes(masked), trainer.Bytes(crops)}, nil
}

// mask draws a fresh mask for each example.
func (p pretraining) mask(examples []trainer.Example) (masked, crops []*image.Gray, err error) {
	size := p.network.Input.Size
	square := func(pixels []uint8) *image.Gray {
		return &image.Gray{Pix: pixels, Stride: size, Rect: image.Rect(0, 0, size, size)}
	}
	for _, example := range examples {
		both, err := p.Images.Image(example.Index)
		if err != nil {
			return nil, nil, err
		}
		crop, region := square(both.Pix[:size*size]), square(both.Pix[size*size:])
		masked, crops = append(masked, hide(crop, p.masking.Draw(region, example.RNG))), append(crops, crop)
	}
	return masked, crops, nil
}

// sheet has three rows: some crops, what the autoencoder is given of them, and what it redraws.
func (p pretraining) sheet(snapshot weights.Set) (*image.Gray, error) {
	examples := make([]trainer.Example, min(sheetHips, p.Images.Len()))
	for i := range examples {
		examples[i] = trainer.Example{Index: i * p.Images.Len() / len(examples), RNG: trainer.Random(p.Seed, "sheet", i)}
	}
	masked, crops, err := p.mask(examples)
	if err != nil {
		return nil, err
	}
	store, err := models.NewStore(p.Backend, snapshot)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	redraw, err := store.Compile(func(params models.Params, inputs []*graph.Node) []*graph.Node {
		return []*graph.Node{p.network.Redraw(conv.NewPass(params, false), trainer.Levels(inputs[0]))}
	})
	if err != nil {
		return nil, err
	}
	levels, err := models.Run(redraw, trainer.Bytes(masked))
	if err != nil {
		return nil, err
	}
	size := p.network.Input.Size
	sheet := image.NewGray(image.Rect(0, 0, len(crops)*size, 3*size))
	for i, crop := range crops {
		for row, picture := range []*image.Gray{crop, masked[i], plane{size, levels[i*size*size:][:size*size]}.grey()} {
			draw.Draw(sheet, crop.Rect.Add(image.Pt(i, row).Mul(size)), picture, image.Point{}, draw.Src)
		}
	}
	return sheet, nil
}
