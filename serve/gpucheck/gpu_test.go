// Package gpucheck_test holds the checks that need a GPU. `make check-gpu` runs them.
package gpucheck_test

import (
	"bufio"
	"bytes"
	"encoding/json/v2"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/models/bundle"
)

var (
	program   = flag.String("program", "", "the currimae to check")
	bundleDir = flag.String("bundle", "", "a bundle with the models soup, ge2 and ge3")
	imageDir  = flag.String("images", "", "a folder of images")
	// With cpu and int8, the checks themselves can be tried with no GPU.
	device  = flag.String("device", "cuda", "the device to compare with the CPU")
	reduced = flag.String("reduced", "fp16", "the device's reduced precision")

	models = []string{"soup", "ge2", "ge3"}
)

const mostImages = 100

func TestDevice(t *testing.T) {
	if *program == "" {
		t.Skip("run `make check-gpu` on a machine with a GPU")
	}
	images := readImages(t)
	full := measure(t, *device, "fp32", images)
	onCPU := measure(t, "cpu", "fp32", images)
	fast := measure(t, *device, *reduced, images)
	for _, model := range models {
		difference := bundle.MeasureAgreement(len(images), onCPU[model], full[model]).LargestDifference
		agreement := bundle.MeasureAgreement(len(images), full[model], fast[model])
		t.Logf("%s: fp32 is within %.1e of the CPU, and %s within %.1e of fp32", model, difference, *reduced, agreement.LargestDifference)
		assert.LessOrEqual(t, difference, 0.002, model)
		assert.NoError(t, agreement.Gate(), model)
	}
}

func readImages(t *testing.T) (images [][]byte) {
	paths, err := filepath.Glob(filepath.Join(*imageDir, "[^.]*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "there are no images")
	for _, path := range paths[:min(len(paths), mostImages)] {
		image, err := os.ReadFile(path)
		require.NoError(t, err)
		images = append(images, image)
	}
	return images
}

// measure serves the bundle, checks its scores under load and its stop, and returns each model's scores.
func measure(t *testing.T, device, precision string, images [][]byte) map[string][]float32 {
	address, stop := serve(t, device, precision)
	scores := map[string][]float32{}
	for _, model := range models {
		alone, latency := scoreAll(t, address, model, images, 1)
		start := time.Now()
		together, _ := scoreAll(t, address, model, images, 16)
		t.Logf("%s %s %s: %v alone (median), %.1f images/s with 16 clients", device, precision, model,
			latency.Round(10*time.Microsecond), float64(len(images))/time.Since(start).Seconds())
		assert.InDeltaSlice(t, alone, together, 1e-4, "%s %s %s under load", device, precision, model)
		scores[model] = alone
	}
	assert.NoError(t, stop(), "%s %s must exit with 0 on SIGTERM", device, precision)
	return scores
}

func serve(t *testing.T, device, precision string) (address string, stop func() error) {
	server := exec.CommandContext(t.Context(), *program, "serve", "--bundle", *bundleDir, "--listen", "127.0.0.1:0",
		"--accept-all", "--device", device, "--precision", precision)
	log, err := server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	listening := regexp.MustCompile(`msg=listening address=(\S+)`)
	for lines := bufio.NewScanner(log); address == ""; {
		require.True(t, lines.Scan(), "the server did not start")
		t.Log(lines.Text())
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			address = match[1]
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }() // a full pipe would stall the server
	return address, func() error {
		require.NoError(t, server.Process.Signal(syscall.SIGTERM))
		return server.Wait()
	}
}

func scoreAll(t *testing.T, address, model string, images [][]byte, clients int) (scores []float32, median time.Duration) {
	rows, latencies := make([][]float32, len(images)), make([]time.Duration, len(images))
	var posts errgroup.Group
	posts.SetLimit(clients)
	for index, image := range images {
		posts.Go(func() (err error) {
			start := time.Now()
			rows[index], err = post(address, model, image)
			latencies[index] = time.Since(start)
			return err
		})
	}
	require.NoError(t, posts.Wait())
	slices.Sort(latencies)
	return slices.Concat(rows...), latencies[len(latencies)/2]
}

func post(address, model string, image []byte) (scores []float32, err error) {
	response, err := http.Post("http://"+address+"/v1/models/"+model+"/predict", "", bytes.NewReader(image))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply struct {
		Error   map[string]string `json:"error"`
		Results []struct {
			Scores map[string]float32 `json:"scores"`
		} `json:"results"`
	}
	if err := json.UnmarshalRead(response.Body, &reply); err != nil {
		return nil, err
	}
	if len(reply.Results) == 0 {
		return nil, fmt.Errorf("%s: %v", response.Status, reply.Error)
	}
	for _, result := range reply.Results {
		for _, class := range slices.Sorted(maps.Keys(result.Scores)) {
			scores = append(scores, result.Scores[class])
		}
	}
	return scores, nil
}
