package explain

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/currimae/currimae/dicomio/landmarks"
)

// Format is the version of explain.json.
const Format = 1

// Index is the content of explain.json: what each picture shows, and its numbers.
type Index struct {
	Format   int       `json:"format"`
	Model    string    `json:"model"`
	Version  string    `json:"version"`
	Pictures []Picture `json:"pictures"`
	// Overlaps has the mean over the pictures of each class that had boxes.
	Overlaps []ClassOverlap `json:"overlaps,omitempty"`
	Points   []Point        `json:"tsne,omitempty"`
}

// Source is an image, a frame of one or a hip.
type Source struct {
	Path  string         `json:"path,omitempty"`
	Frame int            `json:"frame,omitempty"`
	Hip   landmarks.Side `json:"hip,omitempty"`
}

// Picture is one file.
type Picture struct {
	File string `json:"file"`
	Kind string `json:"kind"`
	Source
	// The rest is Grad-CAM's. Declined says why the server would give no score.
	Class    string   `json:"class,omitempty"`
	Score    *float32 `json:"score,omitempty"`
	Declined string   `json:"declined,omitempty"`
	Overlap  *Overlap `json:"overlap,omitempty"`
}

// ClassOverlap is the mean over some images.
type ClassOverlap struct {
	Class  string `json:"class"`
	Images int    `json:"images"`
	Overlap
}

// Point is an image's place in the t-SNE picture.
type Point struct {
	Source
	Labels []string `json:"labels"`
	X      float64  `json:"x"`
	Y      float64  `json:"y"`
}

func (index *Index) summarise() {
	byClass := map[string][]Overlap{}
	for _, picture := range index.Pictures {
		if picture.Overlap != nil {
			byClass[picture.Class] = append(byClass[picture.Class], *picture.Overlap)
		}
	}
	for _, class := range slices.Sorted(maps.Keys(byClass)) {
		index.Overlaps = append(index.Overlaps, ClassOverlap{class, len(byClass[class]), meanOverlap(byClass[class])})
	}
}

func (index *Index) printOverlaps(w io.Writer) error {
	if len(index.Overlaps) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nclass\timages\tIoU\tpeak in box\theat in box\tbox area")
	for _, o := range index.Overlaps {
		fmt.Fprintf(table, "%s\t%d\t%.3f\t%.3f\t%.3f\t%.3f\n", o.Class, o.Images, o.IoU, o.PeakInBox, o.HeatInBox, o.BoxArea)
	}
	return table.Flush()
}
