package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/run"
)

// childVariable makes the test binary train as its value says.
const childVariable = "CURRIMAE_TEST_CHILD"

type child struct {
	Options
	// The child sends itself SIGKILL this long after it sees a file that matches KillAt, or else at the end.
	KillAt    string
	KillAfter time.Duration
	// FileLimit stands for a full disk.
	FileLimit uint64
}

func TestMain(m *testing.M) {
	if order := os.Getenv(childVariable); order != "" {
		if err := runChild(order); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	cache, err := os.MkdirTemp("", "cache")
	if err != nil || os.Setenv("XDG_CACHE_HOME", cache) != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	m.Run()
}

func runChild(order string) error {
	var c child
	if err := json.Unmarshal([]byte(order), &c); err != nil {
		return err
	}
	c.Streams = Streams{io.Discard, io.Discard}
	if c.FileLimit > 0 {
		return errors.Join(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: c.FileLimit, Max: c.FileLimit}), trainWeights(context.Background(), c.Options))
	}
	kill := func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) }
	defer kill()
	go func() {
		for found := []string(nil); len(found) == 0; time.Sleep(time.Millisecond) {
			found, _ = filepath.Glob(filepath.Join(c.Out, c.KillAt))
		}
		time.AfterFunc(c.KillAfter, kill)
	}()
	return trainWeights(context.Background(), c.Options)
}

func (c child) run(t *testing.T) (string, error) {
	c.Streams = Streams{}
	order, err := json.Marshal(c)
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), os.Args[0])
	command.Env = append(os.Environ(), childVariable+"="+string(order))
	output, err := command.Output()
	return string(output), err
}

// trainWeights is Train without the export.
func trainWeights(ctx context.Context, o Options) error {
	t, err := planPretraining(ctx, o)
	if err != nil {
		return err
	}
	t.sources.finetunes = true
	return t.do(ctx, t.pretrain, t.finetune)
}

// survivorOptions use every source of randomness, and save after each step.
func survivorOptions(t *testing.T) (unbroken, broken Options) {
	unbroken = tinyOptions(t)
	unbroken.Set = append(unbroken.Set, "pretrain.epochs=12", "pretrain.micro_batch=8", "finetune.epochs=4", "finetune.micro_batch=8",
		"student.enabled=true", "finetune.keep=best", "finetune.base_rate=0.3", "finetune.augment={min_area: 0.3, flip: true, operations: 2, magnitude: 6}")
	require.NoError(t, trainWeights(t.Context(), unbroken))
	broken = unbroken
	broken.Out, broken.Cache, broken.CheckpointEvery = filepath.Join(t.TempDir(), "run"), t.TempDir(), time.Nanosecond
	return unbroken, broken
}

// requireSameRun compares the names of all files, and the bits of the weights and curves.
func requireSameRun(t *testing.T, want, got Options) {
	var names [2][]string
	for i, dir := range []string{want.Out, got.Out} {
		require.NoError(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
			names[i] = append(names[i], strings.TrimPrefix(path, dir))
			return err
		}))
	}
	require.Equal(t, names[0], names[1])
	for _, name := range names[0] {
		if filepath.Ext(name) == ".csv" {
			require.Equal(t, string(content(t, want.Out+name)), string(content(t, got.Out+name)))
		}
	}
	for _, name := range append(networkNames, "student") {
		require.Equal(t, storedNetwork(t, want.Out, name), storedNetwork(t, got.Out, name), name)
	}
}

func content(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestARunKilledFiveTimesEndsWithTheSameBits(t *testing.T) {
	unbroken, broken := survivorOptions(t)
	rng := rand.New(rand.NewPCG(1, 1))
	// Where a kill lands depends on the machine's load, and the result must not.
	for _, file := range []string{".lock", "pretrain/snapshot-2.*", "finetune/snapshot-2.*", "finetune/soup.*", "finetune/student.*"} {
		_, err := child{Options: broken, KillAt: file, KillAfter: time.Duration(rng.Int64N(int64(20 * time.Millisecond)))}.run(t)
		require.EqualError(t, err, "signal: killed")
		left, _ := filepath.Glob(broken.Out + "/*/*.step-*")
		require.LessOrEqual(t, len(left), 4, "two checkpoints, a new one, and its temporary file")
	}
	require.NoError(t, os.WriteFile(broken.Out+"/finetune/.soup.step-0000000001.safetensors123", nil, 0o644))
	_, err := bundle.Create(run.Dir(broken.Out).Bundle())
	require.NoError(t, err)
	require.NoError(t, trainWeights(t.Context(), broken))
	requireSameRun(t, unbroken, broken)
}

// stopAt is a context that is cancelled as soon as a file exists.
type stopAt struct {
	context.Context
	path string
}

func (s stopAt) Err() error {
	if _, err := os.Stat(s.path); err == nil {
		return context.Canceled
	}
	return nil
}

func TestACheckpointSurvivesOtherSettingsAFullDiskAndDamage(t *testing.T) {
	unbroken, o := survivorOptions(t)
	newest := o.Out + "/pretrain/snapshot-1.step-0000000003.safetensors"
	require.ErrorContains(t, trainWeights(stopAt{t.Context(), newest}, o), "run the same command")
	saved := content(t, newest)
	require.Contains(t, string(content(t, o.Out+"/pretrain/curves.csv")), "\nsnapshot-1,3,1.5,")

	other := o
	other.Set = append(slices.Clone(o.Set), "pretrain.batch=8")
	require.ErrorContains(t, trainWeights(t.Context(), other), "pretrain.batch was 16 and is now 8")

	output, err := child{Options: o, FileLimit: uint64(len(saved) - 1000)}.run(t)
	require.Error(t, err)
	require.Regexp(t, "cannot save .*step-0000000004.*intact", output)
	require.Equal(t, saved, content(t, newest))

	flipped := slices.Clone(saved)
	flipped[len(flipped)-4] ^= 1
	for _, damaged := range [][]byte{flipped, saved[:len(saved)/2], nil, bytes.Replace(saved, []byte(`"steps":"3"`), []byte(`"steps":"4"`), 1)} {
		require.NoError(t, os.WriteFile(newest, damaged, 0o644))
		err := trainWeights(t.Context(), o)
		require.ErrorContains(t, err, newest)
		require.ErrorContains(t, err, "remove that file")
	}
	require.NoError(t, os.Remove(newest))
	require.NoError(t, trainWeights(t.Context(), o))
	requireSameRun(t, unbroken, o)
}

func TestUnreadableImagesAreSkippedAndTheRunKnowsWhich(t *testing.T) {
	o := tinyOptions(t)
	planned, err := planPretraining(t.Context(), o)
	require.NoError(t, err)
	train, held := planned.sources.split.Train.Paths(), planned.sources.split.Validation.Paths()
	whole := content(t, train[0])
	require.NoError(t, os.Truncate(train[0], 60))
	require.NoError(t, os.Truncate(held[0], 60))
	require.NoError(t, Train(t.Context(), o))
	require.NoError(t, Pretrain(t.Context(), o))
	split, err := run.Dir(o.Out).Split()
	require.NoError(t, err)
	require.Equal(t, train[1:], split.Train.Paths())
	require.Equal(t, held[1:], split.Validation.Paths())

	require.NoError(t, os.WriteFile(train[0], whole, 0o644))
	require.ErrorContains(t, Train(t.Context(), o), "data has changed")
	require.NoError(t, os.Truncate(held[1], 60))
	require.ErrorContains(t, Train(t.Context(), o), "more than 1 of the 8 validation images cannot be read")
}

func TestFinetuningWarnsOfHeldOutImagesThatWerePretrainedOn(t *testing.T) {
	o := tinyOptions(t)
	withTestSplit(t, o, "1")
	data := o.Data
	o.Data, o.Unlabeled = "", []string{data + "/images"}
	require.NoError(t, Pretrain(t.Context(), o))
	planned, err := planFinetuning(t.Context(), run.Dir(o.Out), Options{Data: data, Streams: o.Streams})
	require.NoError(t, err)
	logged := captureLog(t)
	require.NoError(t, planned.do(t.Context()))
	require.Regexp(t, "pretrained on validation or test images.* validation=8 test=4\n", logged.String())
}

func captureLog(t *testing.T) *bytes.Buffer {
	logged, before := &bytes.Buffer{}, log.Writer()
	t.Cleanup(func() { log.SetOutput(before) })
	log.SetOutput(logged)
	return logged
}

func TestARunWarnsOfValidationImagesThatCopyTrainingImages(t *testing.T) {
	planned, err := planPretraining(t.Context(), tinyOptions(t))
	require.NoError(t, err)
	split := planned.sources.split
	require.NoError(t, os.WriteFile(split.Validation.Paths()[0], content(t, split.Train.Paths()[0]), 0o644))
	logged := captureLog(t)
	require.NoError(t, planned.do(t.Context()))
	require.Regexp(t, "copies of training images.* split=validation images=1\n", logged.String())
}
