package pretrain

import (
	"image"
	"image/draw"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/trainer"
)

const (
	sheetImages = 8
	sheetGap    = 2
	maskLevel   = 128
)

// sheet shows what the snapshot of a stage makes of some images, the same ones in every stage. Its rows are the
// originals, the patches left in view, and those with the hidden ones redrawn.
func (m Masked) sheet(visible int, snapshot weights.Set) (*image.Gray, error) {
	examples := make([]trainer.Example, min(sheetImages, m.Images.Len()))
	for i := range examples {
		examples[i] = trainer.Example{Index: i * m.Images.Len() / len(examples), RNG: trainer.Random(m.Seed, "sheet", i)}
	}
	views, orders, err := m.views(examples)
	if err != nil {
		return nil, err
	}
	store, err := models.NewStore(m.Backend, snapshot)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	redraw, err := store.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
		return []*graph.Node{m.Network.Redraw(p, trainer.Levels(inputs[0]), inputs[1], visible)}
	})
	if err != nil {
		return nil, err
	}
	redrawn, err := models.Run(redraw, m.tensors(views, orders)...)
	if err != nil {
		return nil, err
	}

	pitch, patch := m.Encoder.Input.Size+sheetGap, m.Encoder.Patch
	sheet := image.NewGray(image.Rect(0, 0, len(views)*pitch-sheetGap, 3*pitch-sheetGap))
	for i, view := range views {
		for row := range 3 {
			draw.Draw(sheet, view.Rect.Add(image.Pt(i, row).Mul(pitch)), view, image.Point{}, draw.Src)
		}
		for _, hidden := range orders[i*m.Encoder.Patches()+visible : (i+1)*m.Encoder.Patches()] {
			left, top := i*pitch+int(hidden)%m.Encoder.Grid()*patch, int(hidden)/m.Encoder.Grid()*patch
			for k, level := range redrawn[:patch*patch] {
				x, y := left+k%patch, top+k/patch
				sheet.Pix[sheet.PixOffset(x, pitch+y)] = maskLevel
				sheet.Pix[sheet.PixOffset(x, 2*pitch+y)] = uint8(min(max(255*level+0.5, 0), 255))
			}
			redrawn = redrawn[patch*patch:]
		}
	}
	return sheet, nil
}
