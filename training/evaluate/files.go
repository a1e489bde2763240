package evaluate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/training/dataset"
)

const (
	codeNoRow = "no_row"
	// sameScore allows for a copy of a row that a spreadsheet has rounded.
	sameScore = 1e-4
)

// rowReader puts the rows of files of scores with their images.
type rowReader struct {
	*evaluation
	matcher   *matcher
	precision string
	versions  []string
}

// readScores keeps the models that the files have, and the images that have scores of all of these.
func (e *evaluation) readScores(ctx context.Context) error {
	r := rowReader{evaluation: e, matcher: newMatcher(ctx, e.Data, e.files()), versions: append(e.tuning.Versions, e.bundle.Version())}
	for _, image := range e.images {
		image.scores = make([][]float32, len(e.models))
	}
	for _, path := range e.Scores {
		if err := r.readFile(ctx, path); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	for index := len(e.models) - 1; index >= 0; index-- {
		if slices.ContainsFunc(e.images, func(i *image) bool { return i.scores[index] != nil }) {
			continue
		}
		if len(e.Engine.Models) > 0 || len(e.models) == 1 {
			return fmt.Errorf("the files hold no scores of %s for any of the %d images, such as %q", e.wanted(index), len(e.images), e.images[0].Path)
		}
		e.models = slices.Delete(e.models, index, index+1)
		for _, image := range e.images {
			image.scores = slices.Delete(image.scores, index, index+1)
		}
	}
	for _, image := range e.images {
		// A run that was killed may have left a failed try beside a later success.
		if lacking := slices.IndexFunc(image.scores, func(s []float32) bool { return s == nil }); lacking < 0 && image.fault != severalFrames {
			image.fault = scorefile.Fault{}
		} else if image.fault.Code == "" {
			image.fault = scorefile.Fault{Code: codeNoRow, Message: "no scores of " + e.models[lacking]}
		}
	}
	if guessed := r.matcher.guessed(); guessed > 0 {
		e.warn("The scores of %d images name files that are not here, and were matched by the ends of their paths.", guessed)
	}
	e.Engine.Precision = bundle.Precision(r.precision)
	return nil
}

func (e *evaluation) wanted(index int) string {
	if len(e.Engine.Models) == 0 {
		return "the bundle's models"
	}
	return e.models[index]
}

func (r *rowReader) readFile(ctx context.Context, path string) error {
	text, err := dataset.ReadText(path)
	if err != nil {
		return err
	}
	if hint, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(hint, "sep=") { // Excel's
		text = rest
	}
	rows, err := scorefile.NewReader(strings.NewReader(text), r.bundle.Classes)
	for err == nil {
		var row scorefile.Row
		if row, err = rows.Read(); err == nil {
			err = r.add(row)
		}
		if errors.Is(err, io.EOF) {
			return ctx.Err()
		}
	}
	return err
}

func (r *rowReader) add(row scorefile.Row) error {
	if !slices.ContainsFunc(r.versions, func(version string) bool { return sameVersion(row.Version, version) }) {
		return fmt.Errorf("it was scored with the bundle version %s, not %s", row.Version, r.bundle.Version())
	}
	if r.precision != "" && r.precision != row.Precision {
		return fmt.Errorf("scores in %s and in %s cannot be evaluated together", r.precision, row.Precision)
	}
	r.precision = row.Precision
	model := slices.Index(r.models, row.Model)
	if model < 0 {
		return nil
	}
	switch image := r.matcher.find(row.Path).side(row.Hip); {
	case image == nil, image.fault == severalFrames:
	case row.Frame > 0:
		image.fault = severalFrames
	case row.Scores == nil && row.Hip == "":
		image.fail(row.Fault)
	case row.Scores == nil:
		image.fault = row.Fault
	case row.Hip != image.Hip:
		return fmt.Errorf("a row of %q has the hip %q", r.name(image), row.Hip)
	case image.scores[model] == nil:
		image.scores[model] = row.Scores
	case !slices.EqualFunc(image.scores[model], row.Scores, func(a, b float32) bool { return math.Abs(float64(a-b)) <= sameScore }):
		return fmt.Errorf("%q has two rows for %s, with different scores", r.name(image), row.Model)
	}
	return nil
}

// sameVersion allows for a spreadsheet that took hex digits such as 01234567 or 123456e7 for a number.
func sameVersion(cell, version string) bool {
	if cell == version {
		return true
	}
	want, notNumber := strconv.ParseFloat(version, 64)
	if errors.Is(notNumber, strconv.ErrRange) {
		return cell == "inf" // as pandas has it
	}
	got, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	shown := strings.Contains(cell, "E+") && math.Abs(got-want) <= 0.005*want // to three digits
	return notNumber == nil && err == nil && (got == want || shown)
}
