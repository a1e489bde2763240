package explain

import (
	"fmt"
	"image"

	"golang.org/x/image/draw"

	"github.com/currimae/currimae/training/method/hip"
	"github.com/currimae/currimae/training/trainer"
)

// hipMasking is what pretraining hid of each hip, or nil if the method is another.
func (s *subject) hipMasking() *hip.Masking {
	if own, ok := s.record.Recipe.Own().(hip.Settings); ok {
		return &own.Masking
	}
	return nil
}

// drawRegion gives titles to the hip method's picture.
func (d *drawing) drawRegion(v view) error {
	masking := *d.hipMasking()
	sheet := hip.Picture(v.inputs, masking, trainer.Random(d.Seed, Region, v.name()))
	side := sheet.Rect.Dy() / len(v.inputs)
	f := figure{captions: []string{
		fmt.Sprintf("One draw of the mask: strategy %s, patches of %d pixels, ratio %g. The left hip is mirrored.", masking.Strategy, masking.Patch, masking.Ratio),
	}}
	for row, input := range v.inputs {
		var panels []panel
		for column, title := range []string{fmt.Sprintf("The %s hip's joint space and its landmarks", input.Hip), "Hidden patches", "What the autoencoder is given"} {
			part := sheet.SubImage(image.Rect(0, 0, side, side).Add(image.Pt(column, row).Mul(side)))
			panels = append(panels, panel{title, enlarged(part, draw.BiLinear)})
		}
		f.rows = append(f.rows, panels)
	}
	return d.save(Picture{Kind: Region, Source: v.source()}, f.draw(), v.name(), Region)
}
