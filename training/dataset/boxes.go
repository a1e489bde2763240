package dataset

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// boxedSide is the side of ChestX-ray14's images as published, in whose pixels its boxes are given.
const boxedSide = 1024

// Box outlines a finding. Its edges are shares of the image's side, so it also fits a resized copy.
type Box struct {
	Class                    int
	Left, Top, Right, Bottom float64
}

// Boxes are those of ChestX-ray14's BBox_List_2017.csv.
type Boxes map[string][]Box

// Of returns the boxes of an image, whatever its folder and its ending.
func (b Boxes) Of(path string) []Box { return b[stem(path)] }

// ReadBoxes keeps the boxes of the findings that are among classes.
func ReadBoxes(path string, classes []string) (Boxes, error) {
	t, err := readTable(path)
	if err != nil {
		return nil, err
	}
	// The published header has one unquoted title, "Bbox [x,y,w,h]", over four columns.
	finding := findColumn(t.header, "Finding Label")
	titles := strings.NewReplacer("bbox", "", "[", "", "]", "", ",", "").Replace(nameKey(strings.Join(t.header[finding+1:], "")))
	if finding < 0 || !strings.HasPrefix(titles, "xywh") {
		return nil, fmt.Errorf("%s: the header must be that of BBox_List_2017.csv: Image Index,Finding Label,Bbox [x,y,w,h]", path)
	}
	boxes, foreign := Boxes{}, map[string]bool{}
	for _, r := range t.rows {
		var shares [4]float64
		for i := range shares {
			cell := r.cell(finding + 1 + i)
			pixels, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
			if inRange := pixels >= 0 && pixels <= boxedSide; err != nil || !inRange || i >= 2 && pixels == 0 {
				return nil, fmt.Errorf("%s: line %d has %.60q for %c, and needs a box in an image of %d pixels", path, r.line, cell, "xywh"[i], boxedSide)
			}
			shares[i] = pixels / boxedSide
		}
		class := matchClass(r.cell(finding), classes)
		if class < 0 && nameKey(r.cell(finding)) == "infiltrate" { // the one name that differs from the label file's
			class = matchClass("Infiltration", classes)
		}
		if class < 0 {
			foreign[r.cell(finding)] = true
			continue
		}
		name := stem(t.image(r))
		boxes[name] = append(boxes[name], Box{class, shares[0], shares[1], shares[0] + shares[2], shares[1] + shares[3]})
	}
	if len(boxes) == 0 {
		return nil, fmt.Errorf("%s has no box of any of the classes %q", path, classes)
	}
	if len(foreign) > 0 {
		slog.Warn("passed over the boxes of findings that are no class of the model", "findings", slices.Sorted(maps.Keys(foreign)))
	}
	return boxes, nil
}
