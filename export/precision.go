package export

import (
	"context"
	"fmt"
	"io"

	"github.com/currimae/currimae/export/onnxgraph"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/metrics"
)

const (
	// minGateImages is the fewest images on which passing the gate means something.
	minGateImages = 32
	// calibrationImages is how many images set the int8 scales. At least as many others are in the gate.
	calibrationImages = 64
)

// reduce returns a network's file in a reduced precision, and its scores on all the images.
func (r Request) reduce(ctx context.Context, name string, fp32 []byte, precision bundle.Precision) (file []byte, scores []float32, err error) {
	var measured []byte
	if precision == bundle.Int8 {
		file, err = onnxgraph.Quantise(fp32, func(probe []byte) ([]float32, error) {
			images, err := spreadImages(r.Images, min(calibrationImages, r.Images.Len()/2))
			if err != nil {
				return nil, err
			}
			return onnxScores(ctx, probe, images, "", io.Discard)
		})
		if err == nil {
			file, err = onnxgraph.Streamline(file)
		}
		measured = file
	} else if file, err = onnxgraph.Halve(fp32); err == nil {
		measured, err = onnxgraph.MimicHalve(fp32)
	}
	if err != nil {
		return nil, nil, err
	}
	scores, err = onnxScores(ctx, measured, r.Images, fmt.Sprint(name, " ", precision), r.Progress)
	return file, scores, err
}

// agreement compares scores in a reduced precision with those in fp32. The fall in AUC is the larger of the
// weighted and the macro one.
func (r Request) agreement(fp32, reduced []float32) bundle.Agreement {
	agreement := bundle.MeasureAgreement(r.Images.Len(), fp32, reduced)
	if r.Labels != nil {
		before, after := metrics.Rank(fp32, r.Labels), metrics.Rank(reduced, r.Labels)
		agreement.AUCDrop = defined(max(before.Weighted.AUC-after.Weighted.AUC, before.Macro.AUC-after.Macro.AUC))
	}
	return agreement
}
