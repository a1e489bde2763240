package pipeline

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/run"
)

var networkNames = []string{"snapshot-1", "snapshot-2", "snapshot-3", "snapshot-4", "soup"}

func tinyOptions(t *testing.T) Options {
	data := t.TempDir()
	require.NoError(t, phantom.WriteSet(data, 24, 40))
	return Options{
		Data: data, Recipe: "small", Out: filepath.Join(t.TempDir(), "run"), Streams: Streams{io.Discard, io.Discard},
		Set: []string{
			"model={patch: 4, width: 16, depth: 2, heads: 2}", "preprocess.size=16", "pretrain.decoder={width: 8, depth: 1, heads: 1}",
			"pretrain.epochs=4", "pretrain.batch=16", "finetune.epochs=2", "finetune.batch=16", "student.enabled=false",
		},
	}
}

func storedNetwork(t *testing.T, dir, name string) weights.Set {
	set, err := run.Dir(dir).Network(name)
	require.NoError(t, err)
	return set
}

// watcher sees progress bars, and interrupts the run at the first that holds a word.
type watcher struct {
	seen      bytes.Buffer
	word      string
	interrupt func()
}

func (w *watcher) Write(text []byte) (int, error) {
	if w.word != "" && bytes.Contains(text, []byte(w.word)) {
		w.interrupt()
	}
	return w.seen.Write(text)
}

func TestAnInterruptedRunRepeatsNoStageAndEndsLikeAnUnbrokenOne(t *testing.T) {
	unbroken, broken := tinyOptions(t), tinyOptions(t)
	require.NoError(t, Train(t.Context(), unbroken))

	finished := "no stage yet"
	for _, stop := range []struct{ at, after string }{{"stage 3", "stage 2"}, {"snapshot-2", "snapshot-1"}} {
		ctx, cancel := context.WithCancel(t.Context())
		bars := &watcher{word: stop.at, interrupt: cancel}
		broken.Progress = bars
		require.ErrorContains(t, Train(ctx, broken), "interrupted")
		require.NotContains(t, bars.seen.String(), finished)
		require.NoDirExists(t, run.Dir(broken.Out).Bundle())
		finished = stop.after
		cancel()
	}
	broken.Progress = io.Discard
	require.NoError(t, Train(t.Context(), broken))
	for _, name := range networkNames {
		require.Equal(t, storedNetwork(t, unbroken.Out, name), storedNetwork(t, broken.Out, name), name)
	}

	var bars, table bytes.Buffer
	broken.Streams = Streams{Results: &table, Progress: &bars}
	require.NoError(t, Train(t.Context(), broken))
	require.NotContains(t, bars.String(), "epoch", "a finished run has nothing to do")
	require.Contains(t, table.String(), "ge3")
}

func TestStagesApartGiveTheSameRunAndSeedsShareTheSplit(t *testing.T) {
	whole, apart := tinyOptions(t), tinyOptions(t)
	require.NoError(t, Train(t.Context(), whole))
	require.NoError(t, Pretrain(t.Context(), apart))
	require.ErrorContains(t, Export(t.Context(), ExportOptions{Run: apart.Out}), "has not fine-tuned")
	require.NoError(t, Finetune(t.Context(), apart.Out, Options{Streams: apart.Streams}))
	require.Equal(t, storedNetwork(t, whole.Out, "soup"), storedNetwork(t, apart.Out, "soup"))
	require.NoError(t, Pretrain(t.Context(), apart))
	require.NoError(t, Train(t.Context(), apart), "pretraining again must not disown the fine-tuned networks")

	other := Options{Out: filepath.Join(t.TempDir(), "other"), Seed: new(uint64(5)), Streams: whole.Streams}
	require.NoError(t, Finetune(t.Context(), whole.Out, other))
	require.NotEqual(t, storedNetwork(t, whole.Out, "soup"), storedNetwork(t, other.Out, "soup"))
	first, err := run.Dir(whole.Out).Split()
	require.NoError(t, err)
	second, err := run.Dir(other.Out).Split()
	require.NoError(t, err)
	require.Equal(t, first, second)
	require.Len(t, first.Validation.Samples, 8)
	want, err := dataset.Digests(t.Context(), first.Train.Paths())
	require.NoError(t, err)
	got, err := run.Dir(other.Out).PretrainingDigests()
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestTheSoupStartsFromTheMeanOfTheSnapshots(t *testing.T) {
	o := tinyOptions(t)
	o.Set = append(o.Set, "finetune.base_rate=1e-12")
	require.NoError(t, Train(t.Context(), o))
	const tensor = "blocks.1.mlp.fc1.weight"
	mean := make([]float32, 16*64)
	for stage := range 4 {
		snapshot, err := run.Dir(o.Out).Snapshot(stage)
		require.NoError(t, err)
		require.InDeltaSlice(t, snapshot[tensor].Data, storedNetwork(t, o.Out, method.SnapshotName(stage))[tensor].Data, 1e-8)
		for i, value := range snapshot[tensor].Data {
			mean[i] += value / 4
		}
	}
	require.InDeltaSlice(t, mean, storedNetwork(t, o.Out, "soup")[tensor].Data, 1e-7)
	require.NotEqual(t, mean, storedNetwork(t, o.Out, "snapshot-4")[tensor].Data)
}

func TestARunRefusesOtherInputs(t *testing.T) {
	o := tinyOptions(t)
	require.NoError(t, Train(t.Context(), o))
	with := func(setting string) Options {
		changed := o
		changed.Set = append(slices.Clone(o.Set), setting)
		return changed
	}
	require.ErrorContains(t, Train(t.Context(), with("finetune.epochs=3")), "finetune.epochs was 2 and is now 3")
	require.ErrorContains(t, Train(t.Context(), with("currimae.schedule=adaptive")), "currimae.schedule")
	require.ErrorContains(t, Finetune(t.Context(), o.Out, with("model.heads=1")), "must stay as")
	require.NoError(t, Train(t.Context(), with("finetune.micro_batch=2")))
	reseeded := o
	reseeded.Seed = new(uint64(1))
	require.ErrorContains(t, Train(t.Context(), reseeded), "seed")

	labels := filepath.Join(o.Data, "train.csv")
	text, err := os.ReadFile(labels)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(labels, []byte(strings.Replace(string(text), "p0,0,0", "p0,1,0", 1)), 0o644))
	require.ErrorContains(t, Train(t.Context(), o), "the labelled data")

	require.ErrorContains(t, Export(t.Context(), ExportOptions{Run: o.Out, Data: o.Data, Cache: o.Cache, Streams: o.Streams}), "does not hold the images and labels")
	require.ErrorContains(t, Finetune(t.Context(), o.Out, Options{Set: []string{"pretrain.epochs=9"}}), "must stay as")
	require.ErrorContains(t, Train(t.Context(), Options{Recipe: "small", Out: o.Out}), "--data")
	require.ErrorContains(t, Pretrain(t.Context(), Options{Recipe: "small", Out: o.Out}), "--data or --unlabeled")

	o.Out = o.Data
	require.ErrorContains(t, Train(t.Context(), o), "neither a run nor empty")
	o.Recipe = "cxr"
	require.ErrorContains(t, Train(t.Context(), o), "--unlabeled")
}

func TestThePrecisionIsRecordedAndKept(t *testing.T) {
	exact, rounded := tinyOptions(t), tinyOptions(t)
	rounded.Precision = "bf16"
	var snapshots []weights.Set
	for _, o := range []Options{exact, rounded} {
		require.NoError(t, Pretrain(t.Context(), o))
		snapshot, err := run.Dir(o.Out).Snapshot(0)
		require.NoError(t, err)
		snapshots = append(snapshots, snapshot)
	}
	require.NotEqual(t, snapshots[0], snapshots[1])

	rounded.Precision = ""
	require.ErrorContains(t, Pretrain(t.Context(), rounded), "the precision was bf16 and is now fp32")
	require.NoError(t, Finetune(t.Context(), rounded.Out, Options{Cache: rounded.Cache, Streams: rounded.Streams}))
	record, err := run.Dir(rounded.Out).Record()
	require.NoError(t, err)
	require.Equal(t, "bf16", record.FinetunePrecision)
	require.Equal(t, []string{"cpu"}, record.Devices)
	require.ErrorContains(t, Finetune(t.Context(), rounded.Out, Options{Precision: "fp32"}), "the precision of fine-tuning was bf16")
}

func TestAnOlderBundleIsNeverTakenForTheResult(t *testing.T) {
	o := tinyOptions(t)
	version := func() string {
		require.NoError(t, Train(t.Context(), o))
		exported, err := bundle.Open(run.Dir(o.Out).Bundle())
		require.NoError(t, err)
		return exported.Version()
	}
	older := version()
	require.NoError(t, os.RemoveAll(filepath.Join(o.Out, "finetune")))
	o.Set = append(o.Set, "finetune.epochs=1")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.Progress = &watcher{word: "fp32", interrupt: cancel}
	require.ErrorContains(t, Train(ctx, o), "interrupted")
	require.NotEqual(t, older, version())
}

func TestADamagedRecordIsNamed(t *testing.T) {
	o := tinyOptions(t)
	o.Out = t.TempDir()
	require.NoError(t, os.WriteFile(o.Out+"/run.json", []byte(`{"format": 1, "rec`), 0o644))
	require.ErrorContains(t, Train(t.Context(), o), o.Out+"/run.json is damaged")
}

func TestOnlyOneProcessTrainsInAFolder(t *testing.T) {
	o := tinyOptions(t)
	release, err := run.Dir(o.Out).Begin(run.Record{}, true)
	require.NoError(t, err)
	require.ErrorContains(t, Train(t.Context(), o), "another process")
	require.NoError(t, release())
}

func TestValidationAndTestImagesStayOutOfPretraining(t *testing.T) {
	o := tinyOptions(t)
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(o.Data)))
	o.Unlabeled = []string{o.Data, filepath.Join(copied, "images")}
	planned, err := planPretraining(t.Context(), o)
	require.NoError(t, err)
	split := planned.sources.split
	split.Test.Samples, split.Train.Samples = split.Train.Samples[:4], split.Train.Samples[4:]
	require.NoError(t, planned.do(t.Context()))
	want, err := dataset.Digests(t.Context(), split.Train.Paths())
	require.NoError(t, err)
	got, err := run.Dir(o.Out).PretrainingDigests()
	require.NoError(t, err)
	require.Equal(t, want, got)
	stored, err := run.Dir(o.Out).Split()
	require.NoError(t, err)
	require.Len(t, stored.Test.Samples, 4)
}

// withTestSplit adds four images to the folder of the others, and lists them in test.csv with two that are missing.
func withTestSplit(t *testing.T, o Options, label string) {
	more, table := t.TempDir(), "path,opacity,large_heart\nlost-1.png,0,0\nlost-2.png,0,0\n"
	require.NoError(t, phantom.WriteSet(more, 24, 44))
	for _, name := range []string{"images/0040.png", "images/0041.png", "images/0042.png", "images/0043.png"} {
		require.NoError(t, os.WriteFile(filepath.Join(o.Data, name), content(t, filepath.Join(more, name)), 0o644))
		table += name + ",0," + label + "\n"
	}
	require.NoError(t, os.WriteFile(o.Data+"/test.csv", []byte(table), 0o644))
}

func TestTheDataSetsOwnTestSplitStaysOutOfPretraining(t *testing.T) {
	for name, c := range map[string]struct{ label, unlabeled, method string }{
		"its folder of images":           {"1", "DATA/images", "currimae"},
		"a copy":                         {"1", "COPY/images", "currimae"},
		"a table of every image":         {"1", "COPY/train.csv", "supervised"},
		"test labels that are not known": {"?", "COPY/images", "currimae"},
	} {
		t.Run(name, func(t *testing.T) {
			o, copied := tinyOptions(t), t.TempDir()
			withTestSplit(t, o, c.label)
			require.NoError(t, phantom.WriteSet(copied, 24, 44))
			o.Unlabeled = []string{strings.NewReplacer("DATA", o.Data, "COPY", copied).Replace(c.unlabeled)}
			o.Set = append(o.Set, "method="+c.method)
			planned, err := planPretraining(t.Context(), o)
			require.NoError(t, err)
			want, err := dataset.Digests(t.Context(), planned.sources.split.Train.Paths())
			require.NoError(t, err)
			logged := captureLog(t)
			require.NoError(t, planned.do(t.Context()))
			got, err := run.Dir(o.Out).PretrainingDigests()
			require.NoError(t, err)
			require.Len(t, got, 32)
			require.ElementsMatch(t, want, got)
			require.Contains(t, logged.String(), "validation_left_out=8 test_left_out=4")
		})
	}
}

func TestOutsideWeightsMatchClassesByName(t *testing.T) {
	o := tinyOptions(t)
	require.NoError(t, Train(t.Context(), o))
	dir := t.TempDir()
	files := map[string]string{"arch": "{patch: 4, width: 16, depth: 2, heads: 2}", "input": "{size: 16, resize: 0, mean: [0.449], std: [0.226]}"}
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	outside := ExportOptions{
		Arch: dir + "/arch", Preprocess: dir + "/input", Task: "multilabel", Classes: []string{"large_heart", " opacity"},
		Data: o.Data, Out: dir + "/bundle", Streams: o.Streams,
	}
	for _, name := range networkNames {
		set := storedNetwork(t, o.Out, name)
		head := set["head.weight"].Data
		copy(head, slices.Concat(head[16:], head[:16]))
		slices.Reverse(set["head.bias"].Data)
		require.NoError(t, weights.Write(filepath.Join(dir, name), set, nil))
		outside.Weights = append(outside.Weights, name+"="+filepath.Join(dir, name))
	}
	require.NoError(t, Export(t.Context(), outside))
	want, err := bundle.Open(run.Dir(o.Out).Bundle())
	require.NoError(t, err)
	got, err := bundle.Open(outside.Out)
	require.NoError(t, err)
	require.Len(t, got.Models, 8)
	for i, model := range got.Models {
		require.Equal(t, want.Models[i].Members, model.Members)
		require.InDelta(t, *want.Models[i].Validation.MacroAUC, *model.Validation.MacroAUC, 1e-9)
	}
}
