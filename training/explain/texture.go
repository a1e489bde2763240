package explain

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"golang.org/x/image/draw"
	"gonum.org/v1/plot/palette/moreland"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/training/glcm"
	"github.com/currimae/currimae/training/run"
	"github.com/currimae/currimae/training/trainer"
)

const (
	textureLevels = 32
	// scaledShare of the tiles fit the colour scale, so that lettering and wires do not leave the rest black.
	scaledShare = 0.99
	maskGrey    = 0.5
)

var textureColours = moreland.ExtendedBlackBody().Palette(256).Colors()

// redrawer is the autoencoder as the last stage of pretraining left it.
type redrawer struct {
	*models.Store
	// exec gives an image with its hidden patches redrawn, and then the same with those grey.
	exec *model.Exec
}

func (s *subject) newRedrawer() (_ *redrawer, err error) {
	snapshot, err := cmp.Or(run.Dir(s.record.From), s.dir).Snapshot(s.record.Recipe.Plan().Stages - 1)
	if err != nil {
		return nil, fmt.Errorf("texture maps need the last snapshot of pretraining: %w", err)
	}
	network, r := s.record.Recipe.Autoencoder(), &redrawer{}
	if r.Store, err = models.NewStore(models.CPU(), snapshot); err != nil {
		return nil, err
	}
	r.exec, err = r.Compile(func(p models.Params, inputs []*graph.Node) []*graph.Node {
		images, order := inputs[0], inputs[1]
		redrawn := network.Redraw(p, images, order, network.Visible(s.maskedPercent()))
		grey := graph.AddScalar(graph.ZerosLike(redrawn), maskGrey)
		return []*graph.Node{graph.Concatenate([]*graph.Node{network.Paste(images, order, redrawn), network.Paste(images, order, grey)}, 0)}
	})
	return r, err
}

func (r *redrawer) redraw(original *image.Gray, order []int32) (redrawn, masked *image.Gray, err error) {
	levels, err := models.Run(r.exec, models.Batch([]*image.Gray{original}), [][]int32{order})
	if err != nil {
		return nil, nil, err
	}
	both := make([]uint8, len(levels))
	for i, level := range levels {
		both[i] = uint8(min(max(255*level+0.5, 0), 255))
	}
	half := func(pixels []uint8) *image.Gray {
		return &image.Gray{Pix: pixels, Stride: original.Stride, Rect: original.Rect}
	}
	return half(both[:len(both)/2]), half(both[len(both)/2:]), nil
}

// drawTexture shows the original and its reconstruction over their contrast maps.
func (d *drawing) drawTexture(v view) error {
	var order []int32
	for _, patch := range trainer.Random(d.Seed, Texture, v.name()).Perm(d.record.Recipe.Encoder().Patches()) {
		order = append(order, int32(patch))
	}
	original := v.inputs[0].Pixels
	redrawn, masked, err := d.redrawer.redraw(original, order)
	if err != nil {
		return err
	}
	before, after := glcm.TileContrasts(original, textureLevels), glcm.TileContrasts(redrawn, textureLevels)
	gaps := make([]float64, len(before))
	for i := range gaps {
		gaps[i] = math.Abs(before[i] - after[i])
	}
	sorted := slices.Sorted(slices.Values(slices.Concat(before, after)))
	top := max(math.Ceil(sorted[int(scaledShare*float64(len(sorted)))]), 1)
	colour := func(level uint8) color.RGBA { return color.RGBAModel.Convert(textureColours[level]).(color.RGBA) }
	coloured := func(contrasts []float64) image.Image {
		tiles := image.NewRGBA(image.Rectangle{Max: original.Rect.Size().Div(2)})
		for i, contrast := range contrasts {
			tiles.SetRGBA(i%tiles.Rect.Dx(), i/tiles.Rect.Dx(), colour(uint8(255*math.Sqrt(min(contrast/top, 1)))))
		}
		return enlarged(tiles, draw.NearestNeighbor)
	}
	sharp := func(img *image.Gray) image.Image { return enlarged(img, draw.NearestNeighbor) }
	f := figure{
		rows: [][]panel{
			{{"Original", sharp(original)}, {"Reconstruction", sharp(redrawn)}, {fmt.Sprintf("What it was made from, with %d%% hidden", d.maskedPercent()), sharp(masked)}},
			{{"Texture of the original", coloured(before)}, {"Texture of the reconstruction", coloured(after)}, {"Difference", coloured(gaps)}},
		},
		scale:    &scale{colour, "0", fmt.Sprintf("%.0f or more", top)},
		captions: []string{fmt.Sprintf("Co-occurrence contrast of each 2 × 2 tile at %d grey levels. Colour follows its square root.", textureLevels)},
	}
	return d.save(Picture{Kind: Texture, Source: v.source()}, f.draw(), v.name(), Texture)
}
