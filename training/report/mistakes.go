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
	Verdict, Detail string
	// Name is the path, in pieces after which a line may break.
	Name    []string
	Picture template.URL
}

func (r *Report) galleries(m *Model) []gallery {
	taken := map[int]bool{}
	all := []gallery{{"Missed: labelled present, with the lowest scores", r.mistakes(m, true, taken)}}
	if m.Thresholds != nil {
		all = append(all, gallery{"False alarms: labelled absent, with the highest scores", r.mistakes(m, false, taken)})
	}
	return slices.DeleteFunc(all, func(g gallery) bool { return len(g.Mistakes) == 0 })
}

// mistakes takes the worst wrong call of each class, then the second worst, and so on, so that no class fills
// the gallery. No image is taken twice.
func (r *Report) mistakes(m *Model, present bool, taken map[int]bool) (worst []mistake) {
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
		for rank, call := range wrong[:min(len(wrong), 2*maxMistakes)] {
			call.rank = rank
			calls = append(calls, call)
		}
	}
	slices.SortStableFunc(calls, func(a, b wrongCall) int { return cmp.Or(a.rank-b.rank, cmp.Compare(b.gap, a.gap)) })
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
	scores := m.Scores[image*len(classes):]
	var labelled []string
	for index, present := range r.Labels[image] {
		if present {
			labelled = append(labelled, classes[index])
		}
	}
	wrong := mistake{
		Name: strings.SplitAfter(r.Data.Names[image], "/"), Verdict: "False " + classes[class],
		Detail: fmt.Sprintf("Score %.3f. Labels: %s", scores[class], cmp.Or(strings.Join(labelled, ", "), "none")),
	}
	if called := slices.Index(m.called[image], true); m.Thresholds == nil {
		wrong.Verdict = classes[class] + " taken for " + classes[called]
		wrong.Detail = fmt.Sprintf("Scores %.3f and %.3f", scores[class], scores[called])
	} else if r.Labels[image][class] {
		wrong.Verdict = "Missed " + classes[class]
	}
	if picture := r.Picture(image); picture != nil {
		wrong.Picture = template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(picture))
	}
	return wrong
}
