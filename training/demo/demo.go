// Package demo goes once through the whole product: train, export, serve and score.
package demo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/pipeline"
	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/run"
)

const (
	phantoms    = 400
	phantomSide = 256
)

// shortened is the small recipe at a fraction of its length.
var shortened = []string{"pretrain.max_images=20000", "finetune.max_images=13000", "student.enabled=false"}

// Run trains on o.Data, or on phantoms if that is empty, in a folder that it removes unless o.Out names one.
// It then serves the bundle on loopback and posts two validation images to it.
func Run(ctx context.Context, o pipeline.Options) error {
	scratch, err := os.MkdirTemp("", "currimae-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if o.Out == "" {
		o.Out = filepath.Join(scratch, "run")
		defer slog.Info("removing the demo's run, which --out would keep")
	}
	drawn := o.Data == ""
	if drawn {
		o.Data = filepath.Join(scratch, "phantoms")
		if err := phantom.WriteSet(o.Data, phantomSide, phantoms); err != nil {
			return err
		}
	}
	o.Cache = filepath.Join(scratch, "cache")
	o.Recipe, o.Set = recipe.Default, slices.Concat(shortened, o.Set)
	if err := pipeline.Train(ctx, o); err != nil {
		return err
	}
	split, err := run.Dir(o.Out).Split()
	if err == nil && drawn {
		err = keepExample(ctx, split.Validation.Samples[0].Path, filepath.Join(o.Out, "example.dcm"))
	}
	if err != nil {
		return err
	}

	server, stop, err := serve.Start(ctx, serve.Config{Engine: engine.Config{Bundles: []engine.Source{{Dir: run.Dir(o.Out).Bundle()}}}})
	if err != nil {
		return err
	}
	err = showScores(ctx, o.Results, server, split.Validation)
	return cmp.Or(stop(), err)
}

// keepExample leaves a radiograph with which to try the bundle, as the phantoms are removed.
func keepExample(ctx context.Context, from, to string) error {
	file, err := encode(ctx, from, formats[0].encode)
	if err != nil {
		return err
	}
	return os.WriteFile(to, file, 0o666)
}

// showScores sends the first image of set as a DICOM and the last as a PNG, each to the soup and to GE2.
func showScores(ctx context.Context, w io.Writer, server string, set dataset.Set) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nposted\ttruth\tmodel\ttime")
	for _, class := range set.Classes {
		fmt.Fprint(table, "\t", class)
	}
	for format, sample := range []dataset.Sample{set.Samples[0], set.Samples[len(set.Samples)-1]} {
		body, err := encode(ctx, sample.Path, formats[format].encode)
		if err != nil {
			return err
		}
		var truth []string
		for class, present := range sample.Labels {
			if present {
				truth = append(truth, set.Classes[class])
			}
		}
		for _, model := range []string{export.Soup, "ge2"} {
			scores, took, err := post(ctx, server+"/v1/models/"+model+"/predict", body)
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "\n%s\t%v\t%s\t%.1f ms", formats[format].name, truth, model, took.Seconds()*1000)
			for _, class := range set.Classes {
				fmt.Fprintf(table, "\t%.3f", scores[class])
			}
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}

var formats = []struct {
	name   string
	encode func(*image.Gray) ([]byte, error)
}{
	{"DICOM", func(img *image.Gray) ([]byte, error) { return dicomwrite.Radiograph(dicomwrite.Monochrome1, img) }},
	{"PNG", func(img *image.Gray) ([]byte, error) {
		var file bytes.Buffer
		err := png.Encode(&file, img)
		return file.Bytes(), err
	}},
}

func encode(ctx context.Context, path string, as func(*image.Gray) ([]byte, error)) ([]byte, error) {
	file, err := dicomio.ReadFile(path)
	if err != nil {
		return nil, err
	}
	grey, err := file.Resized(ctx, 0, file.Size())
	if err != nil {
		return nil, err
	}
	return as(grey)
}

// post times the second of two requests, as the first may wait for the server to load.
func post(ctx context.Context, url string, body []byte) (scores map[string]float64, took time.Duration, err error) {
	var reply struct {
		Results []struct{ Scores map[string]float64 }
		Error   struct{ Message string }
	}
	for range 2 {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return nil, 0, err
		}
		start := time.Now()
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, 0, err
		}
		err = json.NewDecoder(response.Body).Decode(&reply)
		took = time.Since(start)
		response.Body.Close()
		if err != nil {
			return nil, 0, err
		}
		if response.StatusCode != http.StatusOK {
			return nil, 0, fmt.Errorf("the server answered %s: %s", response.Status, reply.Error.Message)
		}
	}
	return reply.Results[0].Scores, took, nil
}
