package baseline

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/currimae/currimae/models/vit"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/method"
)

// maxEncoders is far above the papers' four.
const maxEncoders = 16

// Outside starts from the encoders in the recipe's init files.
type Outside struct{}

// Validate implements method.Method.
func (Outside) Validate(setup method.Setup) error {
	if len(setup.Init) == 0 || len(setup.Init) > maxEncoders {
		return fmt.Errorf("name 1 to %d safetensors files with --init", maxEncoders)
	}
	return setup.ValidateModel()
}

// Plan takes several encoders as snapshots, with their soup and ensembles.
func (Outside) Plan(setup method.Setup) method.Plan {
	plan := method.Plan{Stages: len(setup.Init), Encoder: encoderOf(setup), Classifier: setup.Classifier, Networks: method.Last("outside", 1)}
	if plan.Stages > 1 {
		plan.Networks = method.EachAndSoup(plan.Stages)
	}
	plan.Import = func(stage int) (weights.Set, error) {
		path := setup.Init[stage]
		set, _, err := weights.Read(path)
		if err != nil {
			return nil, err
		}
		encoder, fresh, err := adapt(set, plan.Encoder)
		if err != nil {
			return nil, fmt.Errorf("%s does not fit the recipe's model: %w", path, err)
		}
		slog.Info("read an encoder", "from", path, "fresh_besides_the_head", fresh)
		return encoder, nil
	}
	return plan
}

// adapt makes an encoder of the weights of a classifier or an autoencoder, and names the tensors that those lack.
// Only two may: the positions, which are constants in pretraining, and the final norm under mean pooling.
func adapt(set weights.Set, encoder []weights.Spec) (_ weights.Set, fresh []string, err error) {
	meanPooled := vit.PoolingOf(set) == vit.MeanPooling
	maps.DeleteFunc(set, func(name string, _ weights.Tensor) bool {
		return isHead(name) || name == "mask_token" || strings.HasPrefix(name, "decoder_") || strings.HasPrefix(name, "fc_norm.")
	})
	for _, spec := range encoder {
		tensor, has := set[spec.Name]
		switch {
		case !has && (spec.Name == vit.PositionTable || meanPooled && strings.HasPrefix(spec.Name, vit.FinalNorm+".")):
			set[spec.Name], fresh = weights.Init([]weights.Spec{spec}, nil)[spec.Name], append(fresh, spec.Name)
		case !has || slices.Equal(tensor.Shape, spec.Shape):
		case spec.Name == vit.PositionTable:
			if set[spec.Name], err = resizePositions(tensor, spec.Shape); err != nil {
				return nil, nil, err
			}
		case spec.Name == "patch_embed.proj.weight" || spec.Name == "conv1.weight":
			set[spec.Name] = withChannels(tensor, spec.Shape[1])
		}
	}
	return set, fresh, set.Check(encoder)
}

// withChannels gives a kernel [outputs,channels,height,width] another number of channels, such that it answers as
// before to an image whose channels are equal.
func withChannels(kernel weights.Tensor, channels int) weights.Tensor {
	if len(kernel.Shape) != 4 || kernel.Shape[1] == channels || kernel.Shape[1] != 1 && kernel.Shape[1] != 3 {
		return kernel
	}
	area := kernel.Shape[2] * kernel.Shape[3]
	out := weights.Zeros(kernel.Shape[0], channels, kernel.Shape[2], kernel.Shape[3])
	for i, value := range kernel.Data {
		for channel := range channels {
			out.Data[(i/(area*kernel.Shape[1])*channels+channel)*area+i%area] += value / float32(channels)
		}
	}
	return out
}
