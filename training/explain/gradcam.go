package explain

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	"golang.org/x/image/draw"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/heatmap"
	"github.com/currimae/currimae/dicomio/landmarks"
)

// boxedClasses lists the classes that are asked for and that an image has boxes of.
func (d *drawing) boxedClasses(path string) (classes []int) {
	for _, box := range d.boxes.Of(path) {
		if !slices.Contains(classes, box.Class) && (len(d.classes) == 0 || slices.Contains(d.classes, box.Class)) {
			classes = append(classes, box.Class)
		}
	}
	return classes
}

func (d *drawing) drawGradCAM(v view) error {
	for _, input := range v.inputs {
		scores, err := d.networks.scores(input.Pixels)
		if err != nil {
			return err
		}
		classes := d.classes
		if d.boxes != nil {
			classes = d.boxedClasses(v.path)
		} else if len(classes) == 0 {
			classes = []int{max(slices.Index(scores, slices.Max(scores)), 0)} // a NaN is refused with its map
		}
		for _, class := range classes {
			if err := d.drawClass(v, input, class, scores[class]); err != nil {
				return err
			}
		}
	}
	return nil
}

// drawClass shows the model's input beside the same under the map of a class.
func (d *drawing) drawClass(v view, input dicomio.Input, class int, score float32) error {
	grid, err := d.networks.gradCAM(input.Pixels, class)
	if err != nil {
		return err
	}
	heat, err := heatmap.New(grid)
	if err != nil {
		return err
	}
	plain, tinted := enlarged(input.Pixels, draw.BiLinear), enlarged(input.Pixels, draw.BiLinear)
	heat.Overlay(tinted.Pix, tinted.Stride, 4, panelBounds)

	picture := Picture{Kind: GradCAM, Source: v.source(), Class: d.bundle.Classes[class], Score: &score}
	name, seen := v.name(), "What the model saw"
	if picture.Hip = input.Hip; input.Hip != "" {
		name, seen = name+"-"+string(input.Hip), fmt.Sprintf("What the model saw of the %s hip", input.Hip)
	}
	if input.Hip == landmarks.Left {
		seen += ", mirrored"
	}
	f := figure{
		rows:     [][]panel{{{seen, plain}, {fmt.Sprintf("%s: score %.3f", shortened(picture.Class, 36), score), tinted}}},
		scale:    &scale{heatmap.Colour, "least evidence in this image", "most"},
		captions: []string{fmt.Sprintf("Grad-CAM of %s: a rough guide to what raised the score, and no outline of a finding.", d.model.Name)},
	}
	if slices.Min(grid) == slices.Max(grid) {
		f.captions = append(f.captions, "The map is flat: no place speaks for this class more than another.")
	}
	if declined := cmp.Or(d.bundle.DeclineFile(v.file), d.bundle.DeclineInput(input.Pixels)); declined != nil {
		picture.Declined = declined.Error()
		f.rows[0][1].title = shortened(picture.Class, 24) + ": the server would not score this"
		picture.Score, f.captions = nil, append(f.captions, strings.SplitAfter(picture.Declined, ": ")...)
	}
	var boxes []image.Rectangle
	for _, box := range d.boxes.Of(v.path) {
		if box.Class == class {
			boxes = append(boxes, inPanel(box, v.file.Size(), input.Box))
			outline(plain, boxes[len(boxes)-1])
			outline(tinted, boxes[len(boxes)-1])
		}
	}
	if len(boxes) > 0 {
		o := overlapOf(heat, boxes)
		picture.Overlap = &o
		f.captions = append(f.captions, fmt.Sprintf("Green boxes: IoU %.2f, with %.0f%% of the heat on %.0f%% of the area.", o.IoU, 100*o.HeatInBox, 100*o.BoxArea))
	}
	return d.save(picture, f.draw(), name, GradCAM, d.model.Name, picture.Class)
}
