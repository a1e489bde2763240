package main

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/serve/spool"
	"github.com/currimae/currimae/training/phantom"
)

var writeFormats = flag.String("write-formats", "", "`name` of a new zip file of today's stored formats")

var fixtureRecipe = strings.Fields(`--data data --recipe recipe.yaml --checkpoint-every 1ms`)

const fixtureSettings = `base: small
model: {patch: 2, width: 8, depth: 1, heads: 2}
preprocess: {size: 8}
pretrain: {decoder: {width: 8, depth: 1, heads: 2}, max_images: 512}
finetune: {max_images: 2000, base_rate: 0.05}
`

func TestStoredFormatsOfEveryReleaseOpen(t *testing.T) {
	folder := must(filepath.Abs("testdata/formats"))
	if *writeFormats != "" {
		writeFixture(t, filepath.Join(folder, *writeFormats+".zip"))
	}
	fixtures := must(filepath.Glob(filepath.Join(folder, "*.zip")))
	require.NotEmpty(t, fixtures)
	for _, fixture := range fixtures {
		archive := must(zip.OpenReader(fixture))
		t.Chdir(t.TempDir())
		require.NoError(t, os.CopyFS(".", archive))
		require.NoError(t, archive.Close())
		stored := string(must(os.ReadFile("scores.csv")))
		scoresOf := func(dir string) string {
			return currimae(t, "score", "--bundle", dir, "--accept-all", "data/train.csv")
		}

		tuned := must(bundle.Open("run/bundle"))
		assert.True(t, tuned.HasPixelCheck())
		assert.True(t, must(tuned.Uses()).Recorded())
		assert.NotEmpty(t, tuned.Models[0].Thresholds)
		assertSameScores(t, stored, scoresOf("run/bundle"), 1e-5)
		currimae(t, "score", "--bundle", "run/bundle", "--accept-all", "--out", "scores.csv", "data/train.csv")
		currimae(t, "eval", "--bundle", "run/bundle", "--data", "data", "--split", "val", "--resamples", "100", "--out", "report", "--scores", "scores.csv")

		currimae(t, "export", "--run", "run", "--data", "data", "--out", "exported")
		assertSameScores(t, stored, scoresOf("exported"), 1e-4)
		currimae(t, "finetune", "--from", "stopped", "--data", "data")
		assertSameScores(t, stored, scoresOf("stopped/bundle"), 0.05) // other processors round otherwise

		assert.Regexp(t, `parked +pacs +2\.25\.1 +refused\n.* due +pacs +2\.25\.2 +\n.* received +- +2\.25\.3 `, currimae(t, "spool", "list", "--spool", "spool"))
		opened := must(spool.Open("spool", 1<<30, []string{"pacs"}))
		delivery, _ := opened.NextDelivery(t.Context(), "pacs")
		assert.Len(t, must(delivery.Objects()), 1)
		require.NoError(t, opened.Close())
	}
}

func assertSameScores(t *testing.T, want, got string, tolerance float64) {
	scores := func(text string) (all []float64) {
		for _, row := range must(csv.NewReader(strings.NewReader(text)).ReadAll())[1:] {
			all = append(all, must(strconv.ParseFloat(row[5], 32)), must(strconv.ParseFloat(row[6], 32)))
		}
		return all
	}
	require.Len(t, scores(got), len(scores(want)))
	assert.InDeltaSlice(t, scores(want), scores(got), tolerance)
}

func writeFixture(t *testing.T, path string) {
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666))
	t.Chdir(t.TempDir())
	require.NoError(t, phantom.WriteSet("data", 8, 140))
	require.NoError(t, os.WriteFile("recipe.yaml", []byte(fixtureSettings), 0o600))
	currimae(t, append([]string{"train", "--out", "run"}, fixtureRecipe...)...)
	currimae(t, "eval", "--bundle", "run/bundle", "--data", "data", "--split", "val", "--tune", "youden", "--out", t.TempDir())
	currimae(t, "score", "--bundle", "run/bundle", "--accept-all", "--out", "scores.csv", "data/train.csv")
	writeStoppedRun(t)
	writeSpool(t)
	archive := zip.NewWriter(file)
	require.NoError(t, errors.Join(archive.AddFS(os.DirFS(".")), archive.Close(), file.Close()))
}

func writeStoppedRun(t *testing.T) {
	checkpointed := func() bool { return len(must(filepath.Glob("stopped/finetune/*.step-*.safetensors"))) > 0 }
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		servetest.Await(t, checkpointed)
	}()
	root := rootCommand()
	root.SetArgs(append([]string{"train", "--out", "stopped"}, fixtureRecipe...))
	root.SetErr(io.Discard)
	require.ErrorContains(t, root.ExecuteContext(ctx), "interrupted")
	require.True(t, checkpointed())
}

// writeSpool leaves one item in each state.
func writeSpool(t *testing.T) {
	opened := must(spool.Open("spool", 1<<30, []string{"pacs"}))
	for _, study := range []string{"2.25.1", "2.25.2", "2.25.3"} {
		content := servetest.Instance(t, dicomwrite.Header{StudyUID: study}, 1)
		arrival := must(opened.Receive(bytes.NewReader(content)))
		require.NoError(t, arrival.Keep("CURRIMAE"))
		arrival.Close()
		if instance, _ := opened.NextInstance(t.Context()); study != "2.25.3" {
			require.NoError(t, opened.Answer(instance, study, [][]byte{content}, []string{"pacs"}))
		}
	}
	delivery, _ := opened.NextDelivery(t.Context(), "pacs")
	require.NoError(t, errors.Join(delivery.Park("refused"), opened.Close()))
}
