// Command decode times the way from a file's bytes to a model's input, beside the Python peer.
//
//	go run ./benchmarks/decode -python PYTHON -peers PEERS DIR
//
// DIR comes from the peers' prepare.py. Both sides, and the codec workers, share one core and take turns.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/currimae/currimae/dicomio"
)

var (
	python  = flag.String("python", "python3", "the Python that the peers' setup script prints")
	peers   = flag.String("peers", "../shared/peers", "the folder that holds server.py")
	turns   = flag.Int("turns", 5, "turns of each side on each input")
	seconds = flag.Float64("seconds", 0.4, "least length of a turn")
)

func main() {
	flag.Parse()
	if err := run(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "decode:", err)
		os.Exit(1)
	}
}

func run(prepared string) error {
	if runtime.NumCPU() > 1 {
		return restartOnOneCore()
	}
	paths, err := filepath.Glob(filepath.Join(prepared, "inputs", "*"))
	if err != nil || len(paths) == 0 || *turns < 1 || *seconds <= 0 {
		return errors.New("name the folder that prepare.py wrote, and at least one turn")
	}
	other, err := startPeer(*python, *peers, prepared)
	if err != nil {
		return err
	}
	defer other.stop()
	fmt.Println("| Input | Peer, ms | currimae, ms | Times faster | Largest difference, levels | Pixels that differ | Largest difference, score |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	logSum := 0.0
	for _, path := range paths {
		ratio, err := compare(other, path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		logSum += math.Log(ratio)
	}
	fmt.Printf("| Geometric mean | | | %.2f | | | |\n", math.Exp(logSum/float64(len(paths))))
	return nil
}

// restartOnOneCore replaces the process, as only a new one has all its threads and children pinned.
func restartOnOneCore() error {
	runtime.LockOSThread()
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	for core := 0; one.Count() == 0; core++ {
		if allowed.IsSet(core) {
			one.Set(core)
		}
	}
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		return err
	}
	return syscall.Exec("/proc/self/exe", os.Args, os.Environ())
}

// compare prints the row of one input, and returns the ratio of the median times.
func compare(other *peer, path string) (float64, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	preprocess, _ := dicomio.Preset("imagenet")
	tensor := make([]float32, preprocess.Size*preprocess.Size)
	var input dicomio.Input
	decode := func() error {
		file, err := dicomio.Open(data)
		if err != nil {
			return err
		}
		if input, err = file.Input(context.Background(), 0, preprocess); err == nil {
			input.Floats(tensor)
		}
		return err
	}
	var ours, theirs []float64
	for range *turns {
		ourTurn, err := timeTurn(decode)
		if err != nil {
			return 0, err
		}
		theirTurn, err := other.ask(request{Path: path, Seconds: *seconds})
		if err != nil {
			return 0, err
		}
		ours, theirs = append(ours, ourTurn...), append(theirs, theirTurn...)
	}
	differences, err := other.ask(request{Path: path, Pixels: input.Pixels.Pix})
	if err != nil {
		return 0, err
	}
	ratio := median(theirs) / median(ours)
	fmt.Printf("| %s | %.2f | %.2f | %.2f | %.0f | %.1f%% | %.4f |\n", filepath.Base(path),
		1000*median(theirs), 1000*median(ours), ratio, differences[0], 100*differences[1], differences[2])
	return ratio, nil
}

// timeTurn returns the seconds of each run, after one that warms the caches.
func timeTurn(decode func() error) (times []float64, err error) {
	err = decode()
	for total := 0.0; total < *seconds && err == nil; {
		start := time.Now()
		err = decode()
		elapsed := time.Since(start).Seconds()
		times, total = append(times, elapsed), total+elapsed
	}
	return times, err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
