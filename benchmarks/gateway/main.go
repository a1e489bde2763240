// Command gateway times the PACS gateway beside the direct route, on one bundle's default model and a receiver
// that discards: gateway BUNDLE FILE.dcm... It needs DCMTK's dcmsend.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/dicomio/stow"
	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/gateway"
)

const (
	instances = 64
	clients   = 8
	rounds    = 3
)

type file struct {
	path    string
	content []byte
}

// send is one client's work.
type send func(ctx context.Context, files []file) error

func oneByOne(post func(context.Context, ...[]byte) error) send {
	return func(ctx context.Context, files []file) (err error) {
		for index := 0; index < len(files) && err == nil; index++ {
			err = post(ctx, files[index].content)
		}
		return err
	}
}

func dcmsend(address net.Addr) send {
	return func(ctx context.Context, files []file) error {
		host, port, _ := net.SplitHostPort(address.String())
		command := exec.CommandContext(ctx, "dcmsend", "--log-level", "error", "--call", gateway.DefaultAETitle, host, port)
		for _, file := range files {
			command.Args = append(command.Args, file.path)
		}
		command.Stderr = os.Stderr
		return command.Run()
	}
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: gateway BUNDLE FILE.dcm...")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(bundle string, paths []string) error {
	scratch, err := os.MkdirTemp("", "currimae-gateway")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	files, err := distinctCopies(paths, scratch)
	if err != nil {
		return err
	}
	ports, portsErr := serve.Listen("127.0.0.1:0", "127.0.0.1:0")
	sink, err := net.Listen("tcp", "127.0.0.1:0")
	if err = cmp.Or(portsErr, err); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	running, ctx := errgroup.WithContext(ctx)
	captures := make(chan struct{}, instances)
	running.Go(func() error {
		return dimse.Server{Handle: func(_ context.Context, instance dimse.Instance) dimse.Status {
			if _, err := io.Copy(io.Discard, instance.File); err == nil && instance.SOPClass == results.CaptureClass {
				captures <- struct{}{}
			}
			return dimse.Success
		}}.Serve(ctx, sink)
	})
	running.Go(func() error {
		return serve.Run(ctx, ports, serve.Config{
			Engine:  engine.Config{Bundles: []engine.Source{{Dir: bundle}}},
			Gateway: gateway.Config{Spool: filepath.Join(scratch, "spool"), ResultsTo: []string{"dicom://SINK@" + sink.Addr().String()}},
			Log:     slog.New(slog.DiscardHandler), AcceptAll: true,
		})
	})
	running.Go(func() error {
		defer stop()
		return compare(ctx, ports, files, captures)
	})
	return running.Wait()
}

// distinctCopies gives each copy its own instance UID, or the spool would merge their results.
func distinctCopies(paths []string, dir string) (files []file, err error) {
	for number := range instances {
		content, err := os.ReadFile(paths[number%len(paths)])
		if err != nil {
			return nil, err
		}
		source, err := results.ReadSource(content)
		if err != nil {
			return nil, err
		}
		uid := source.SOPInstanceUID
		distinct := fmt.Sprint(uid[:len(uid)-3], 100+number)
		files = append(files, file{filepath.Join(dir, distinct), bytes.ReplaceAll(content, []byte(uid), []byte(distinct))})
		if err := os.WriteFile(files[number].path, files[number].content, 0o600); err != nil {
			return nil, err
		}
	}
	syscall.Sync() // or writing the copies would slow the first round
	return files, nil
}

func compare(ctx context.Context, ports serve.Ports, files []file, captures <-chan struct{}) error {
	address, client := "http://"+ports.HTTP.Addr().String(), &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	direct := oneByOne(func(_ context.Context, files ...[]byte) error {
		response, err := client.Post(address+"/v1/models/default/predict", "", bytes.NewReader(files[0]))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if reply, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
			return errors.New(string(reply))
		}
		return nil
	})
	byStow, byCStore := oneByOne(stow.Destination{URL: address + "/dicom-web", Client: client}.Send), dcmsend(ports.DICOM.Addr())
	delivered := func() {
		for range files {
			select {
			case <-captures:
			case <-ctx.Done():
			}
		}
	}
	var seconds [3]float64
	err := sendAll(ctx, direct, files[:2*clients]) // which waits for the models, and starts the codecs
	for turn := 0; turn < rounds*len(seconds) && err == nil; turn++ {
		way, start := turn%len(seconds), time.Now()
		if err = sendAll(ctx, []send{direct, byStow, byCStore}[way], files); err == nil && way > 0 {
			delivered()
		}
		seconds[way] += time.Since(start).Seconds()
	}
	idle, idleErr := latency(ctx, direct, files[0])
	if err = cmp.Or(err, idleErr, sendAll(ctx, byStow, files)); err != nil {
		return err
	}
	busy, err := latency(ctx, direct, files[0])
	for way, name := range []string{"direct", "STOW-RS", "C-STORE"} {
		fmt.Printf("%-8s %5.1f files/s  %3.0f%%\n", name, rounds*instances/seconds[way], 100*seconds[0]/seconds[way])
	}
	fmt.Printf("a direct request takes %v alone, and %v beside a backlog\n", idle, busy)
	return err
}

func sendAll(ctx context.Context, send send, files []file) error {
	var senders errgroup.Group
	for share := range slices.Chunk(files, len(files)/clients) {
		senders.Go(func() error { return send(ctx, share) })
	}
	return senders.Wait()
}

// latency is the median of some requests in a row.
func latency(ctx context.Context, send send, one file) (time.Duration, error) {
	times := make([]time.Duration, 31)
	for index := range times {
		start := time.Now()
		if err := send(ctx, []file{one}); err != nil {
			return 0, err
		}
		times[index] = time.Since(start).Round(time.Millisecond)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
