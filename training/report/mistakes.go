package report

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"
)

const maxMistakes = 12 // in a gallery

type gallery struct {
	Title    string
	Mistakes []mistake
}

type mistake struct {
	Name, Verdict, Labelled string
	Picture                 template.URL
}

func (r *Report) galleries(m *Model) []gallery {
	all := []gallery{{"Missed: labelled present, with the lowest scores", r.mistakes(m, true)}}
	if m.Thresholds != nil {
		all = append(all, gallery{"False alarms: labelled absent, with the highest scores", r.mistakes(m, false)})
	}
	return slices.DeleteFunc(all, func(g gallery) bool { return len(g.Mistakes) == 0 })
}

// mistakes takes the worst wrong call of each class, then the second worst, and so on, so that no class fills
// the gallery. No image is taken twice.
func (r *Report) mistakes(m *Model, present bool) (worst []mistake) {
	type wrongCall struct {
		image, class, rank int
		gap                float32
	}
	classes := r.Bundle.Classes
	var calls []wrongCall
	for class := range classes {
		var wrong []wrongCall
		for image, labels := range r.Labels {
			if gap := m.Scores[image*len(classes)+class]; labels[class] == present && m.called[image][class] != present {
				if present {
					gap = 1 - gap
				}
				wrong = append(wrong, wrongCall{image: image, class: class, gap: gap})
			}
		}
		slices.SortFunc(wrong, func(a, b wrongCall) int { return cmp.Or(cmp.Compare(b.gap, a.gap), a.image-b.image) })
		for rank, call := range wrong[:min(len(wrong), maxMistakes)] {
			call.rank = rank
			calls = append(calls, call)
		}
	}
	slices.SortStableFunc(calls, func(a, b wrongCall) int { return cmp.Or(a.rank-b.rank, cmp.Compare(b.gap, a.gap)) })
	taken := map[int]bool{}
	for _, call := range calls {
		if len(worst) < maxMistakes && !taken[call.image] {
			taken[call.image] = true
			worst = append(worst, r.describe(m, call.image, call.class))
		}
	}
	return worst
}

func (r *Report) describe(m *Model, image, class int) mistake {
	classes := r.Bundle.Classes
	scored := func(class int) string {
		return fmt.Sprintf("%s %.3f", classes[class], m.Scores[image*len(classes)+class])
	}
	var labelled []string
	for index, present := range r.Labels[image] {
		if present {
			labelled = append(labelled, classes[index])
		}
	}
	wrong := mistake{Name: r.Data.Names[image], Verdict: scored(class), Labelled: "Labelled " + cmp.Or(strings.Join(labelled, ", "), "with no class")}
	if r.multiclass() {
		wrong.Labelled += "; likeliest " + scored(slices.Index(m.likeliest[image], true))
	}
	if picture := r.Picture(image); picture != nil {
		wrong.Picture = template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(picture))
	}
	return wrong
}
