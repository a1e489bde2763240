package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/benchmarks/serving"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/training/phantom"
)

// tiny learns the phantoms' heart size in a second or two.
var tiny = strings.Fields(`--set model.patch=4 --set model.width=32 --set model.depth=2 --set model.heads=2 --set preprocess.size=16
	--set pretrain.max_images=256 --set finetune.max_images=1280 --set finetune.batch=16 --set finetune.base_rate=0.05
	--set finetune.pooling=mean --set finetune.augment.min_area=1 --set finetune.augment.flip=false`)

func currimae(t *testing.T, args ...string) string {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var results bytes.Buffer
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(&results)
	root.SetErr(io.Discard)
	require.NoError(t, root.ExecuteContext(t.Context()))
	return results.String()
}

// served starts a server that declines nothing, and returns what it answers for a model and a file, in the order of the classes.
func served(t *testing.T, dir string) func(model, path string) []float64 {
	exported, err := bundle.Open(dir)
	require.NoError(t, err)
	server, stop, err := serve.Start(t.Context(), serve.Config{Engine: engine.Config{Bundles: []engine.Source{{Dir: dir}}}, AcceptAll: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, stop()) })

	return func(model, path string) (scores []float64) {
		file, err := os.Open(path)
		require.NoError(t, err)
		response, err := http.Post(server+"/v1/models/"+model+"/predict", "", file)
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusOK, response.StatusCode)
		var reply struct {
			Results []struct{ Scores map[string]float64 }
		}
		require.NoError(t, json.NewDecoder(response.Body).Decode(&reply))
		for _, class := range exported.Classes {
			scores = append(scores, reply.Results[0].Scores[class])
		}
		return scores
	}
}

func scored(t *testing.T, dir, model, path string) (scores []float64) {
	out := filepath.Join(t.TempDir(), "scores.csv")
	currimae(t, "score", "--bundle", dir, "--model", model, "--accept-all", "--out", out, path)
	text, err := os.ReadFile(out)
	require.NoError(t, err)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(t, err)
	for _, cell := range rows[1][5 : len(rows[1])-2] {
		score, err := strconv.ParseFloat(cell, 32)
		require.NoError(t, err)
		scores = append(scores, score)
	}
	return scores
}

func TestFromImagesToAServedEnsemble(t *testing.T) {
	data, run := t.TempDir(), t.TempDir()
	require.NoError(t, phantom.WriteSet(data, 48, 160))
	currimae(t, append([]string{"train", "--data", data, "--out", run}, tiny...)...)
	dir := filepath.Join(run, "bundle")
	exported, err := bundle.Open(dir)
	require.NoError(t, err)
	predict := served(t, dir)
	images := []string{data + "/images/0000.png", data + "/images/0003.png"}

	var names []string
	for _, model := range exported.Models {
		names = append(names, model.Name)
		for _, image := range images {
			mean := make([]float64, 2)
			for _, member := range model.Networks() {
				for class, score := range predict(member, image) {
					mean[class] += score / float64(len(model.Networks()))
				}
			}
			require.InDeltaSlice(t, mean, predict(model.Name, image), 1e-6, model.Name)
			require.InDeltaSlice(t, mean, scored(t, dir, model.Name, image), 1e-6, model.Name)
		}
	}
	require.Equal(t, strings.Fields("snapshot-1 snapshot-2 snapshot-3 snapshot-4 soup student ge2 ge3 all"), names)
	require.Greater(t, predict("default", images[1])[1], 0.5+predict("default", images[0])[1], "only the second has a large heart")

	t.Run("bench", func(t *testing.T) {
		out := t.TempDir()
		table := currimae(t, "bench", "--bundle", dir, "--duration", "1ms", "--out", out, "--precision", "fp32", images[0], images[1])
		text, err := os.ReadFile(filepath.Join(out, "bench.json"))
		require.NoError(t, err)
		var report serving.Report
		require.NoError(t, json.Unmarshal(text, &report))
		require.Len(t, report.Rows, 5*2*3, "soup, student, ge2, ge3 and all, behind two interfaces, under three loads")
		for _, row := range report.Rows {
			require.Positive(t, row.Scored)
		}
		require.Regexp(t, `ge3 +fp32 +http +8 at once`, table)
		require.FileExists(t, filepath.Join(out, "bench.png"))
	})
	t.Run("each file alone in Python", func(t *testing.T) {
		var want map[string][][]float64
		oracle.Python(t, "testdata/alone.py", map[string]any{"bundle": dir, "images": images}, &want)
		for _, name := range names {
			for i, image := range images {
				require.InDeltaSlice(t, want[name][i], predict(name, image), 1e-4, name)
			}
		}
	})
	t.Run("a MONOCHROME1 radiograph and its rendering", func(t *testing.T) {
		radiograph, rendering := oracle.Shared(t, "dicom/public/RG1_J2KI.dcm"), filepath.Join(t.TempDir(), "rendering.png")
		currimae(t, "render", radiograph, "--out", rendering)
		require.InDeltaSlice(t, predict("ge2", rendering), predict("ge2", radiograph), 0.002)
	})
	t.Run("the bundle declines other images by default", func(t *testing.T) {
		for path, declined := range map[string]bool{images[0]: false, oracle.Shared(t, "data/fullsize/oct/DME-1102486-1.jpeg"): true} {
			var rows bytes.Buffer
			root := rootCommand()
			root.SetArgs([]string{"score", "--bundle", dir, path})
			root.SetOut(&rows)
			root.SetErr(io.Discard)
			require.Equal(t, declined, root.ExecuteContext(t.Context()) != nil)
			require.Equal(t, declined, strings.Contains(rows.String(), "not_scored"))
		}
	})
	t.Run("results replace no other file", func(t *testing.T) {
		for _, out := range []string{images[0], data + "/train.csv", dir + "/manifest.json"} {
			for _, args := range [][]string{{"render"}, {"score", "--bundle", dir}} {
				root := rootCommand()
				root.SetArgs(append(args, images[0], "--out", out))
				require.ErrorContains(t, root.ExecuteContext(t.Context()), "replace")
			}
		}
	})
}

func TestThePapersRecipesCutShortEndInAServedBundle(t *testing.T) {
	for recipe, set := range map[string]string{"cxr": "cxr_pediatric", "oct": "oct_kermany"} {
		data, run := oracle.Shared(t, "data/"+set), t.TempDir()
		currimae(t, "train", "--recipe", recipe, "--data", data, "--unlabeled", oracle.Shared(t, "data/fullsize/"+recipe), "--out", run,
			"--set", "pretrain.epochs=4", "--set", "finetune.max_images=8", "--set", "validation=0.01")
		image, dir := oracle.Shared(t, "data/fullsize/oct/DME-1102486-1.jpeg"), filepath.Join(run, "bundle")
		require.InDeltaSlice(t, scored(t, dir, "ge2", image), served(t, dir)("ge2", image), 1e-5)
	}
}

func TestTheDemoScoresBothFormatsWithBothModels(t *testing.T) {
	results := currimae(t, append([]string{"demo"}, tiny...)...)
	require.Regexp(t, `(?s)DICOM.* soup .* ms.*DICOM.* ge2 .*PNG.* soup .*PNG.* ge2 +[\d.]+ ms +0\.\d+ +0\.\d+`, results)
}
