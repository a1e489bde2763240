// Command soak keeps a real server under good files, bad files, disconnects and reloads, and fails if a score
// changes or its memory, goroutines or open files grow: soak PROGRAM BUNDLE DURATION FILE...
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/models/bundle"
)

const (
	clients     = 4
	reloadEvery = 5 * time.Second
)

func main() {
	if len(os.Args) < 5 {
		log.Fatal("usage: soak PROGRAM BUNDLE DURATION FILE...")
	}
	duration, err := time.ParseDuration(os.Args[3])
	if err == nil {
		err = run(os.Args[1], os.Args[2], duration, os.Args[4:])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(program, source string, duration time.Duration, paths []string) error {
	scratch, err := os.MkdirTemp("", "currimae-soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	original, bundleErr := bundle.Open(source)
	sink, err := net.Listen("tcp", "127.0.0.1:0")
	if err = cmp.Or(bundleErr, err); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var reports atomic.Int64
	go countReports(ctx, sink, &reports)

	// Each version has another threshold, and so the same scores.
	dir, versions := filepath.Join(scratch, "bundle"), 0
	nextVersion := func() error {
		versions++
		_, err := original.Amend(dir, bundle.Amendment{Manifest: func(m *bundle.Manifest) {
			m.Thresholds = map[string]float32{m.Classes[0]: 1 / float32(versions)}
		}})
		return err
	}
	server := exec.CommandContext(ctx, program, "serve", "--bundle", dir, "--accept-all", "--listen", "127.0.0.1:0",
		"--dicom-listen", "127.0.0.1:0", "--spool", filepath.Join(scratch, "spool"), "--results-to", "dicom://SINK@"+sink.Addr().String())
	if err := nextVersion(); err != nil {
		return err
	}
	load, err := start(server)
	if err == nil {
		err = load.learn(paths)
	}
	if err != nil {
		return err
	}

	running, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	work, running := errgroup.WithContext(running)
	for client := range clients {
		work.Go(func() error { return load.send(running, uint64(client)) })
	}
	work.Go(func() error {
		return every(running, reloadEvery, func() error { return cmp.Or(nextVersion(), server.Process.Signal(syscall.SIGHUP)) })
	})
	work.Go(func() error { return watch(running, load.http, duration) })
	if err := cmp.Or(work.Wait(), server.Process.Signal(syscall.SIGTERM), server.Wait()); err != nil {
		return err
	}
	fmt.Printf("%d actions, %d scores checked, %d reloads, %d instances stored, %d reports\n",
		load.actions.Load(), load.checked.Load(), versions-1, load.stored.Load(), reports.Load())
	if left, _ := filepath.Glob(filepath.Join(scratch, "spool", "*", "*")); len(left) > 0 {
		return fmt.Errorf("%d files were left in the spool", len(left))
	}
	return nil
}

// start returns once the server's first line of log has named its ports.
func start(server *exec.Cmd) (*traffic, error) {
	logged, err := server.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	line, _ := bufio.NewReader(logged).ReadString('\n')
	ports := regexp.MustCompile(`address=(\S+) dicom=(\S+)`).FindStringSubmatch(line)
	if ports == nil {
		return nil, errors.New("the server did not start: " + line)
	}
	go func() { _, _ = io.Copy(io.Discard, logged) }()
	return &traffic{http: ports[1], dicom: ports[2]}, nil
}

func countReports(ctx context.Context, listener net.Listener, count *atomic.Int64) {
	_ = dimse.Server{Handle: func(_ context.Context, instance dimse.Instance) dimse.Status { // results that it misses stay in the spool
		if instance.SOPClass == results.ComprehensiveSR {
			count.Add(1)
		}
		return dimse.Success
	}}.Serve(ctx, listener)
}

// every calls do until ctx ends or it fails.
func every(ctx context.Context, pause time.Duration, do func() error) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
			if err := do(); err != nil {
				return err
			}
		}
	}
}
