package batch_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/servetest"
)

// childVariable makes the test program score the current folder. It holds the bundle's folder, the number of
// runs after which the engine crawls, and the most bytes that a file may have.
const childVariable = "CURRIMAE_TEST_SCORE"

type stall struct{ left atomic.Int64 }

func (s *stall) Scored(engine.Result) {}
func (s *stall) Ran(int) {
	if s.left.Add(-1) < 0 {
		time.Sleep(time.Second / 4) // the files ahead still finish, and the end stays minutes away
	}
}

func TestMain(m *testing.M) {
	var dir string
	var runs int64
	var limit uint64
	if _, err := fmt.Sscanf(os.Getenv(childVariable), "%q %d %d", &dir, &runs, &limit); err != nil {
		os.Exit(m.Run())
	}
	observer := new(stall)
	observer.left.Store(runs)
	err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit})
	if err == nil {
		config := engine.Config{Bundles: []engine.Source{{Dir: dir}}, Models: childModels, Observer: observer}
		err = batch.Run(context.Background(), batch.Job{Engine: config, Paths: []string{"."}, Out: "out.csv", Progress: io.Discard})
	}
	fmt.Print(err)
}

var childModels = []string{"soup", "m2", "m3", "ge2", "ge3"}

func child(t *testing.T, job batch.Job, runs, fileBytes int) *exec.Cmd {
	program, err := os.Executable()
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), program)
	command.Env = append(os.Environ(), fmt.Sprintf("%s=%q %d %d", childVariable, job.Engine.Bundles[0].Dir, runs, fileBytes))
	return command
}

func manyFiles(t *testing.T, count int) batch.Job {
	files := map[string][]byte{"out.csv": nil}
	for index := range count {
		files[fmt.Sprintf("%d/%03d.png", index%3, index)] = servetest.Picture(index).PNG(t)
	}
	job := newJob(t, servetest.Spec{}, files)
	job.Engine.Models = childModels
	return job
}

func TestKilledFiveTimesGivesTheSameBytes(t *testing.T) {
	job := manyFiles(t, 500)
	// The first file becomes readable midway, so that later kills meet rows that are out of order.
	require.NoError(t, os.Symlink(".late", "!late.png"))
	for kill := range 5 {
		if kill == 2 {
			write(t, ".late", picture.PNG(t))
		}
		lines, run := strings.Count(output(t), "\n"), child(t, job, 100, 1<<30)
		require.NoError(t, run.Start())
		servetest.Await(t, func() bool { return strings.Count(output(t), "\n") > lines+1 })
		require.NoError(t, run.Process.Signal(syscall.SIGKILL))
		require.ErrorContains(t, run.Wait(), "killed")
	}
	made, err := runCounting(t, job)
	require.NoError(t, err)
	require.Less(t, made, 500*len(childModels))
	require.Equal(t, fresh(t, job), output(t))
}

func TestAFullDiskHarmsNothingWritten(t *testing.T) {
	job := manyFiles(t, 30)
	job.Paths = []string{"0"}
	require.NoError(t, batch.Run(t.Context(), job))
	job.Paths = []string{"."}
	before, want := output(t), fresh(t, job)
	complaint, err := child(t, job, 1<<30, len(want)-100).Output()
	require.NoError(t, err)
	require.Contains(t, string(complaint), "cannot save more results")
	require.True(t, strings.HasPrefix(output(t), before) && strings.HasPrefix(want, output(t)) && strings.HasSuffix(output(t), "\n"))
	require.NoError(t, batch.Run(t.Context(), job))
	require.Equal(t, want, output(t))

	job.Out = "/dev/full"
	require.ErrorIs(t, batch.Run(t.Context(), job), syscall.ENOSPC)
}
