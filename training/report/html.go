package report

import (
	"bytes"
	_ "embed" // the page
	"html/template"
	"slices"

	"github.com/currimae/currimae/training/metrics"
)

// maxNamed is how many images of a group the page names. metrics.json names all.
const maxNamed = 50

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleSheet string
)

type page struct {
	*Report
	Generator, Unit, Featured    string
	Style                        template.CSS
	Multiclass, TooMany, FromRun bool
	Tiles                        []tableRow
	Means                        []table
	Differences                  table
	Cost                         *chart
	Legend                       []key
	ROC, Recall, Reliability     []*chart
	Details                      []details
	Galleries                    []gallery
	Groups                       []shownGroup
}

// details is one model, class by class.
type details struct {
	*Model
	Open     bool
	Classes  table
	Matrices []table
}

type key struct{ Style, Name string }

type shownGroup struct {
	Group
	Count, More int
}

// HTML returns a page that needs no other file and runs no script.
func (r *Report) HTML() ([]byte, error) {
	featured := r.featured()
	p := page{
		Report: r, Generator: Generator, Unit: r.unit(), Featured: featured.Name, Style: template.CSS(styleSheet),
		Multiclass: r.multiclass(), FromRun: len(r.compared()) < len(r.Models), TooMany: len(r.Bundle.Classes) > maxPlottedClasses,
		Tiles: r.tiles(featured), Differences: r.differencesTable(), Cost: r.costChart(), Galleries: r.galleries(featured),
		Means: []table{
			r.meansTable("Weighted means: each class counts by its positives", func(m *Model) row { return m.weighted }),
			r.meansTable("Macro means: all classes count alike", func(m *Model) row { return m.macro }),
		},
	}
	p.ROC, p.Recall, p.Reliability = r.curves()
	for _, m := range r.Models {
		if m == featured || slices.Contains(r.compared(), m) {
			p.Legend = append(p.Legend, key{r.style(m), m.Name})
		}
		place := len(p.Details)
		if m == featured {
			place = 0
		}
		p.Details = slices.Insert(p.Details, place, details{m, m == featured, r.classesTable(m), r.matrices(m)})
	}
	for _, group := range r.Data.Groups {
		if count := len(group.Images); count > 0 {
			group.Images = group.Images[:min(count, maxNamed)]
			p.Groups = append(p.Groups, shownGroup{group, count, count - len(group.Images)})
		}
	}
	layout, err := template.New("page").Parse(pageText)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = layout.Execute(&text, p)
	return bytes.ToValidUTF8(text.Bytes(), []byte("\uFFFD")), err
}

// tiles are the figures at the top of the page.
func (r *Report) tiles(m *Model) (tiles []tableRow) {
	for _, measure := range []metrics.Measure{metrics.AUC, metrics.AUPRC, metrics.Sensitivity, metrics.Specificity} {
		tiles = append(tiles, tableRow{Name: measureTitles[measure], Cells: estimateCells(plain, m.weighted.estimates[measure])})
	}
	if m.Latency > 0 {
		tiles = append(tiles, tableRow{Name: "Latency", Cells: []cell{{Text: milliseconds(m.Latency) + " ms", Below: "for one image"}}})
	}
	return tiles
}
