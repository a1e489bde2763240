package worker

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type reply struct {
	PID  int
	Text string
}

func obey(order string, data []byte) reply {
	switch order {
	case "crash":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSEGV)
		time.Sleep(time.Hour)
	case "hang":
		time.Sleep(time.Hour)
	case "outlive":
		_ = syscall.Kill(os.Getppid(), syscall.SIGKILL)
		time.Sleep(time.Hour)
	case "interrupt": // as a terminal, and then a service manager, would
		_ = syscall.Kill(-os.Getppid(), syscall.SIGINT)
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		time.Sleep(100 * time.Millisecond)
	case "allocate":
		_, err := syscall.Mmap(-1, 0, 64<<30, syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_NORESERVE)
		return reply{Text: fmt.Sprint(err)}
	}
	return reply{os.Getpid(), string(data)}
}

var (
	pool  = New("test-worker", obey)
	ample = Limits{Time: time.Minute}
)

const orderVariable = "WORKER_TEST_ORDER"

func TestMain(m *testing.M) {
	pool.ServeIfChild()
	order := os.Getenv(orderVariable)
	if order == "" {
		os.Exit(m.Run())
	}
	// As the parent of a worker, for the tests that send it signals.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	first, _ := pool.Do(context.Background(), "echo", nil, ample)
	fmt.Println(first.PID)
	second, err := pool.Do(context.Background(), order, []byte("done"), ample)
	fmt.Println(second.Text, err)
}

func echo(t *testing.T, limits Limits) (pid int) {
	t.Helper()
	got, err := pool.Do(t.Context(), "echo", []byte("hello"), limits)
	require.NoError(t, err)
	require.Equal(t, "hello", got.Text)
	return got.PID
}

func requireEnds(t *testing.T, pid int) {
	t.Helper()
	require.Eventually(t, func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(status), ") Z ")
	}, time.Minute, 5*time.Millisecond)
}

func TestAWorkerIsKeptUnlessItsJobWasLarge(t *testing.T) {
	pid := echo(t, ample)
	require.NotEqual(t, os.Getpid(), pid)
	require.Equal(t, pid, echo(t, Limits{Time: time.Minute, Memory: retireAbove + 1}))
	requireEnds(t, pid)
}

func TestACrashFailsOnlyItsOwnJob(t *testing.T) {
	var jobs sync.WaitGroup
	errs, texts := make([]error, 12), make([]string, 12)
	for i := range errs {
		jobs.Go(func() {
			got, err := pool.Do(t.Context(), []string{"crash", "echo", "echo"}[i%3], fmt.Append(nil, i), ample)
			errs[i], texts[i] = err, got.Text
		})
	}
	jobs.Wait()
	for i, err := range errs {
		if i%3 == 0 {
			require.ErrorIs(t, err, ErrDied)
		} else {
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint(i), texts[i])
		}
	}
}

func TestAHungWorkerIsKilled(t *testing.T) {
	pid := echo(t, ample)
	_, err := pool.Do(t.Context(), "hang", nil, Limits{Time: 50 * time.Millisecond})
	require.ErrorIs(t, err, ErrTimeout)
	requireEnds(t, pid)

	pid = echo(t, ample)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = pool.Do(ctx, "hang", nil, ample)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	requireEnds(t, pid)
}

func TestAWorkerThatDiedIdleFailsNoJob(t *testing.T) {
	pid := echo(t, ample)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	requireEnds(t, pid)
	require.NotEqual(t, pid, echo(t, ample))
}

func TestAWorkerCannotAllocateFarBeyondItsEstimate(t *testing.T) {
	got, err := pool.Do(t.Context(), "allocate", nil, ample)
	require.NoError(t, err)
	require.Equal(t, syscall.ENOMEM.Error(), got.Text)
}

func TestWorkersStartAfterTheProgramIsReplaced(t *testing.T) {
	original := programPath
	defer func() { programPath = original }()
	programPath = filepath.Join(t.TempDir(), "newer")
	require.NoError(t, os.WriteFile(programPath, []byte("#!/bin/false"), 0o700))
	for range cap(pool.busy) + 1 {
		echo(t, Limits{Time: time.Minute, Memory: retireAbove + 1})
	}
}

// runParent gives an order to a worker of another process, and returns the worker and the outcome.
func runParent(t *testing.T, order string) (pid int, outcome string) {
	parent := exec.Command("/proc/self/exe")
	parent.Env, parent.SysProcAttr = append(os.Environ(), orderVariable+"="+order), &syscall.SysProcAttr{Setpgid: true}
	output, _ := parent.Output()
	first, outcome, _ := strings.Cut(string(output), "\n")
	_, err := fmt.Sscan(first, &pid)
	require.NoError(t, err)
	require.Positive(t, pid)
	return pid, outcome
}

func TestABusyWorkerEndsWithItsParent(t *testing.T) {
	pid, outcome := runParent(t, "outlive")
	require.Empty(t, outcome)
	requireEnds(t, pid)
}

func TestAnInterruptLetsAJobFinish(t *testing.T) {
	pid, outcome := runParent(t, "interrupt")
	require.Equal(t, "done <nil>\n", outcome)
	requireEnds(t, pid)
}
