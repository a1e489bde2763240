package evaluate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/evaluate"
)

const images = 40

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func write(t testing.TB, path string, content []byte) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, content, 0o600))
}

func read(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// newJob moves to a folder with data/labels.csv, whose columns are not in the bundle's order. No image has the
// class "other", and each patient has two images.
func newJob(t *testing.T, spec servetest.Spec, moreRows ...string) evaluate.Job {
	job := evaluate.Job{Engine: spec.Write(t), Data: "data/labels.csv", Out: "out", Resamples: 100, Results: io.Discard, Progress: io.Discard}
	t.Chdir(t.TempDir())
	rows := []string{"path,patient,other,bacterial,viral"}
	for index := range images {
		write(t, fmt.Sprintf("data/%d.png", index), servetest.Picture(index+1).PNG(t))
		rows = append(rows, fmt.Sprintf("%d.png,p%d,0,%d,%d", index, index/2, index%2, index%3%2))
	}
	write(t, job.Data, []byte(strings.Join(append(rows, moreRows...), "\n")))
	return job
}

type figures = map[string]any

type result struct {
	Images    map[string]int
	Files     map[string][]struct{ Path, Reason string }
	Warnings  []string
	Bootstrap struct {
		Unit  string
		Units int
	}
	Models map[string]struct {
		Weighted, Macro figures
		Classes         map[string]figures
		Decision        string
		Accuracy        float64
		Confusion       [][]int
	}
	Differences []struct {
		Model, Minus string
		Weighted     figures
	}
}

func run(t *testing.T, job evaluate.Job) (r result) {
	t.Helper()
	require.NoError(t, evaluate.Run(t.Context(), job))
	require.NoError(t, json.Unmarshal([]byte(read(t, "out/metrics.json")), &r))
	return r
}

func TestMetricsAgreeWithScikitLearnAndEachNetworkRunsOnce(t *testing.T) {
	script, err := filepath.Abs("testdata/check.py")
	require.NoError(t, err)
	job, gate := newJob(t, servetest.Spec{}), servetest.NewGate()
	gate.Open()
	var table bytes.Buffer
	job.Engine.Observer, job.Results = gate, &table
	got := run(t, job)
	timed := (gate.Results.Load() - 5*images) / 5
	require.Equal(t, 3*images+timed*(1+1+1+2+3), gate.Images.Load())
	require.Contains(t, table.String(), "ge3 - soup")
	require.Equal(t, []any{"patient", images / 2}, []any{got.Bootstrap.Unit, got.Bootstrap.Units})
	require.Contains(t, got.Models["ge2"].Classes["other"], "auc")
	require.Nil(t, got.Models["ge2"].Classes["other"]["auc"])
	require.Len(t, got.Differences, 10)
	for _, d := range got.Differences {
		require.InDelta(t, got.Models[d.Model].Weighted["auc"].(float64)-got.Models[d.Minus].Weighted["auc"].(float64), d.Weighted["auc"], 1e-12)
	}
	var want map[string]map[string]map[string]float64
	oracle.Python(t, script, figures{"scores": "out/eval-scores.csv", "labels": job.Data, "classes": []string{"viral", "bacterial", "other"}}, &want)
	require.Len(t, want, 5)
	for name, model := range want {
		for measure := range model["macro"] {
			require.InDelta(t, model["weighted"][measure], got.Models[name].Weighted[measure], 1e-9)
			require.InDelta(t, model["macro"][measure], got.Models[name].Macro[measure], 1e-9)
		}
	}
}

func TestFlawedImagesAreCountedAndNamedAsText(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)>.png"
	job := newJob(t, servetest.Spec{Edit: func(m *bundle.Manifest) { m.Accept.BodyParts = []string{"CHEST"} }},
		markup+",a,0,1,0", "gone.png,b,0,1,0", "volume.dcm,c,0,1,0", "knee.dcm,d,0,1,0")
	knee, err := dicomwrite.Header{BodyPart: "KNEE"}.Radiograph(dicomwrite.Monochrome1, image.NewGray(image.Rect(0, 0, servetest.Size, servetest.Size)))
	require.NoError(t, err)
	write(t, "data/knee.dcm", knee)
	write(t, "data/volume.dcm", servetest.DICOM(t, 1, 2))
	write(t, "data/"+markup, []byte("no image"))
	got := run(t, job)
	require.Equal(t, map[string]int{"evaluated": images + 1, "unreadable": 3, "declined": 1, "seen": 0, "pretrained": 0}, got.Images)
	require.Equal(t, []string{markup, "knee.dcm"}, []string{got.Files["unreadable"][0].Path, got.Files["declined"][0].Path})
	page := read(t, "out/report.html")
	require.Contains(t, page, "&lt;img src=x")
	require.Contains(t, page, `<img src="data:image/jpeg;base64,`)
	require.NotRegexp(t, `<img src=x|<script|ZgotmplZ|NaN[,"< ]|https?:|(src|href)="[^d#]`, page)
}

func TestMulticlassAccuracyIsThatOfTheLikeliestClass(t *testing.T) {
	spec := servetest.Spec{Task: bundle.MultiClass}
	job, classes := newJob(t, spec), []string{"viral", "bacterial", "other"}
	want, right := [][]int{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, 0.0
	for index := range images {
		write(t, fmt.Sprintf("folders/%s/%d.png", strings.ToUpper(classes[index%3]), index), servetest.Picture(index+1).PNG(t))
		scores := spec.Expected("ge2", servetest.Picture(index+1))
		want[index%3][slices.Index(scores, slices.Max(scores))]++
	}
	for class := range classes {
		right += float64(want[class][class])
	}
	job.Data, job.Split = "folders", dataset.Validation
	for _, rule := range []string{"reset", "sensitivity=1"} {
		require.NoError(t, job.Tune.Set(rule))
		got := run(t, job).Models["ge2"]
		require.Equal(t, want, got.Confusion)
		require.InDelta(t, right/images, got.Accuracy, 1e-12)
		require.InDelta(t, map[string]float64{"reset": right / images, "sensitivity=1": 1}[rule], got.Weighted["sensitivity"], 1e-12)
	}
}

func TestFailsBeforeReplacingOtherFiles(t *testing.T) {
	job := newJob(t, servetest.Spec{})
	write(t, "out/report.html", []byte("my thesis"))
	require.ErrorContains(t, evaluate.Run(t.Context(), job), "will not be replaced")
	require.Equal(t, "my thesis", read(t, "out/report.html"))
	require.NoFileExists(t, "out/metrics.json")
}
