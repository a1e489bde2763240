package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/heatmap"
	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/pipeline"
	"github.com/currimae/currimae/training/run"
)

// train returns a job on a new run.
func train(t *testing.T, data, recipe string, settings ...string) Job {
	dir := filepath.Join(t.TempDir(), "run")
	require.NoError(t, pipeline.Train(t.Context(), pipeline.Options{
		Data: data, Recipe: recipe, Set: settings, Out: dir, Cache: t.TempDir(), Streams: pipeline.Streams{Results: io.Discard, Progress: io.Discard},
	}))
	return Job{Run: dir, Model: bundle.DefaultAlias, Points: DefaultPoints, Results: io.Discard, Progress: io.Discard}
}

// trained returns a job on a tiny transformer, and its validation images.
func trained(t *testing.T, recipe string) (Job, dataset.Set) {
	data := t.TempDir()
	require.NoError(t, phantom.WriteSet(data, 24, 40))
	job := train(t, data, recipe,
		"model={patch: 4, width: 16, depth: 2, heads: 2}", "preprocess={size: 16, resize: 20}", "pretrain.decoder={width: 8, depth: 1, heads: 1}",
		"pretrain={epochs: 4, batch: 16}", "finetune={epochs: 4, batch: 16, base_rate: 0.1}")
	split, err := run.Dir(job.Run).Split()
	require.NoError(t, err)
	return job, split.Validation
}

// drawn runs a job into a new folder, and returns its index once every picture there has decoded.
func drawn(t *testing.T, job Job) (index Index, failure error) {
	job.Out = t.TempDir()
	failure = Run(t.Context(), job)
	text, err := os.ReadFile(filepath.Join(job.Out, "explain.json"))
	require.NoError(t, err, failure)
	require.NoError(t, json.Unmarshal(text, &index))
	for _, picture := range index.Pictures {
		content, err := os.ReadFile(filepath.Join(job.Out, picture.File))
		require.NoError(t, err)
		_, err = png.DecodeConfig(bytes.NewReader(content))
		require.NoError(t, err)
	}
	return index, failure
}

func kinds(index Index) map[string]int {
	counts := map[string]int{}
	for _, picture := range index.Pictures {
		counts[picture.Kind]++
	}
	return counts
}

func TestAnEnsemblesPicturesHaveTheServersScores(t *testing.T) {
	job, held := trained(t, "small")
	job.Paths, job.Classes, job.Show = held.Paths()[:2], held.Classes, []string{GradCAM}
	index, err := drawn(t, job)
	require.NoError(t, err)
	require.Equal(t, "ge2", index.Model)
	require.Len(t, index.Pictures, 2*len(held.Classes))

	scorer := servetest.Open(t, engine.Config{Bundles: []engine.Source{{Dir: run.Dir(job.Run).Bundle()}}})
	model, err := scorer.Model("ge2")
	require.NoError(t, err)
	record, err := run.Dir(job.Run).Record()
	require.NoError(t, err)
	inputs, err := dataset.Decode(t.Context(), job.Paths, dataset.AsServed(record.Recipe.Preprocess), io.Discard)
	require.NoError(t, err)
	results, err := scorer.ScoreTensor(t.Context(), engine.Request{Models: []*engine.Model{model}}, models.Pixels(inputs))
	require.NoError(t, err)
	for i, picture := range index.Pictures {
		require.InDelta(t, results[i/len(held.Classes)].Scores[i%len(held.Classes)], *picture.Score, 1e-5)
	}
}

func TestPicturesOfGXMAE(t *testing.T) {
	job, held := trained(t, "gxmae-small")
	first := held.Samples[0].Path

	t.Run("of the held-out images", func(t *testing.T) {
		index, err := drawn(t, job)
		require.NoError(t, err)
		require.Equal(t, map[string]int{GradCAM: 8, Texture: 8, TSNE: 1}, kinds(index))
		require.Len(t, index.Points, 8)
		for _, sample := range held.Samples {
			labels := []string{}
			for class, name := range held.Classes {
				if sample.Labels[class] {
					labels = append(labels, name)
				}
			}
			for _, point := range index.Points {
				require.True(t, point.Path != sample.Path || fmt.Sprint(point.Labels) == fmt.Sprint(labels))
			}
		}
	})

	t.Run("with boxes", func(t *testing.T) {
		job := job
		job.Boxes = filepath.Join(t.TempDir(), "boxes.csv")
		rows := fmt.Sprintf("Image Index,Finding Label,Bbox [x,y,w,h],,,\n%s,%s,0,0,512,1024\n", filepath.Base(first), held.Classes[1])
		require.NoError(t, os.WriteFile(job.Boxes, []byte(rows), 0o600))
		index, err := drawn(t, job)
		require.NoError(t, err)
		require.Len(t, index.Pictures, 1)
		require.Equal(t, []ClassOverlap{{held.Classes[1], 1, *index.Pictures[0].Overlap}}, index.Overlaps)
		require.Equal(t, 0.5, index.Overlaps[0].BoxArea)
	})

	t.Run("past an unreadable file", func(t *testing.T) {
		job := job
		job.Paths = []string{filepath.Join(t.TempDir(), "broken.png"), first}
		require.NoError(t, os.WriteFile(job.Paths[0], []byte("no image"), 0o600))
		index, err := drawn(t, job)
		require.ErrorContains(t, err, "1 of the images")
		require.Equal(t, map[string]int{GradCAM: 1, Texture: 1}, kinds(index))
	})

	t.Run("redraws only hidden patches", func(t *testing.T) {
		s, err := openSubject(job.Run, job.Model)
		require.NoError(t, err)
		defer s.networks.close()
		r, err := s.newRedrawer()
		require.NoError(t, err)
		defer r.Close()
		original := phantom.Series(16, 1)[0]
		redrawn, masked, err := r.redraw(original, []int32{1, 2, 3, 7, 0, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15})
		require.NoError(t, err)
		require.NotEqual(t, masked.Pix, redrawn.Pix)
		for i, level := range original.Pix {
			if x, y := i%16, i/16; y < 4 && x >= 4 || y < 8 && x >= 12 {
				require.Equal(t, [2]uint8{level, level}, [2]uint8{redrawn.Pix[i], masked.Pix[i]})
			} else {
				require.EqualValues(t, 128, masked.Pix[i])
			}
		}
	})

	t.Run("refusals", func(t *testing.T) {
		for message, change := range map[string]func(*Job){
			"is not a run":             func(j *Job) { j.Run = t.TempDir() },
			`model "soup" is none`:     func(j *Job) { j.Model = "soup" },
			`class "x" is none`:        func(j *Job) { j.Classes = []string{"x"} },
			`not "maps"`:               func(j *Job) { j.Show = []string{"maps"} },
			"has no region pictures":   func(j *Job) { j.Show = []string{Region} },
			"are for gradcam":          func(j *Job) { j.Show, j.Classes = []string{TSNE}, held.Classes },
			"takes its images from":    func(j *Job) { j.Show, j.Paths = []string{TSNE}, []string{first} },
			"--points must be":         func(j *Job) { j.Points = 1e6 },
			"no such file":             func(j *Job) { j.Paths = []string{first, first + "x"} },
			"is no image, and holds n": func(j *Job) { j.Paths = []string{t.TempDir()} },
		} {
			job := job
			change(&job)
			require.ErrorContains(t, Run(t.Context(), job), message)
		}
		require.NoDirExists(t, filepath.Join(job.Run, "explain"))
	})
}

func TestPicturesOfHips(t *testing.T) {
	data := filepath.Join(t.TempDir(), "check")
	require.NoError(t, phantom.WriteCHECK(data, 16))
	job := train(t, data, "hip-small", "preprocess.size=32", "hip.model={widths: [4, 8], hidden: 8}", "pretrain.epochs=1", "finetune.epochs=1")
	paths, err := filepath.Glob(filepath.Join(data, "images", "*", "*.dcm"))
	require.NoError(t, err)
	job.Paths, job.Data = paths[:1], data
	index, err := drawn(t, job)
	require.NoError(t, err)
	require.Equal(t, map[string]int{GradCAM: 2, Region: 1, TSNE: 1}, kinds(index))
	require.NotEqual(t, index.Pictures[0].Hip, index.Pictures[1].Hip)
	require.NotEqual(t, index.Pictures[0].Score, index.Pictures[1].Score)
	job.Show = []string{Texture}
	require.ErrorContains(t, Run(t.Context(), job), "has no texture pictures")
}

func TestFilesAreSafelyNamedAndNeverReplaced(t *testing.T) {
	out := folder{t.TempDir(), io.Discard}
	for _, c := range [][2]string{
		{"a", "a.x.png"}, {"a", "a.x.2.png"}, {"../a", "a.x.3.png"}, {"-r f\n/é\xff", "r_f_é.x.png"}, {"..", "unnamed.x.png"},
		{strings.Repeat("é", 200) + "1", strings.Repeat("é", 35) + "1.x.png"},
	} {
		name, err := out.save([]byte(c[0]), "png", c[0], "x")
		require.NoError(t, err)
		require.Equal(t, c[1], name)
	}
	content, err := os.ReadFile(filepath.Join(out.dir, "a.x.png"))
	require.NoError(t, err)
	require.Equal(t, "a", string(content))
}

func TestBoxesFollowTheCropAndTheImagesSize(t *testing.T) {
	box := dataset.Box{Left: 0, Top: 0.25, Right: 0.5, Bottom: 0.375}
	for _, side := range []int{128, 1024} { // the centre 224 of 256
		require.Equal(t, image.Rect(-32, 96, 224, 160), inPanel(box, image.Pt(side, side), image.Rect(0, 0, side, side).Inset(side/16)))
	}
}

func TestOverlapOfAMapThatFallsToTheRight(t *testing.T) {
	// It is 1 over the first quarter of the width, and falls evenly to 0 over the next two.
	heat, err := heatmap.New([]float32{1, 0, 1, 0})
	require.NoError(t, err)
	values := func(boxes ...image.Rectangle) []float64 {
		o := overlapOf(heat, boxes)
		return []float64{o.IoU, o.PeakInBox, o.HeatInBox, o.BoxArea}
	}
	require.InDeltaSlice(t, []float64{0.5, 1, 0.5, 0.25}, values(image.Rect(-50, 0, 112, 448), image.Rect(0, 0, 50, 50)), 1e-3)
	require.InDeltaSlice(t, []float64{0, 0, 0.125, 0.5}, values(image.Rect(224, 0, 448, 448)), 1e-3)
	require.Equal(t, []float64{0, 0, 0, 0}, values(image.Rect(-50, 0, -1, 448)))
}
