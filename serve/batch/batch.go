// Package batch scores any number of files into one file of scores, and resumes after a kill.
package batch

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/scorefile"
)

// DefaultMemory has room for the largest file that is read, and for decoding it.
const DefaultMemory = 4 * dicomio.MaxFileBytes

// Job says what to score and where the results go.
type Job struct {
	// Engine names one bundle. With no Models, its default model is used.
	Engine    engine.Config
	AcceptAll bool
	// Paths are files, folders, patterns and label files, or "-" for a list on Stdin.
	Paths []string
	Shard Shard
	// Tags names the DICOM tags to add to each row.
	Tags []string
	// Out is the file of scores, or "-" for Stdout. With no Format, its name decides.
	Out    string
	Format scorefile.Format
	// Overwrite discards earlier results instead of continuing them.
	Overwrite        bool
	Stdin            io.Reader
	Stdout, Progress io.Writer
}

// Run scores every file, and then fails if any image has no scores. It leaves Out alone until scoring can begin.
func Run(ctx context.Context, job Job) error {
	format, formatErr := scorefile.FormatFor(job.Out, job.Format)
	tags, keywords, tagErr := parseTags(job.Tags)
	if err := cmp.Or(formatErr, tagErr); err != nil {
		return err
	}
	if len(job.Engine.Models) == 0 {
		job.Engine.Models = []string{bundle.DefaultAlias}
	}
	job.Engine.Memory = cmp.Or(job.Engine.Memory, DefaultMemory)
	loaded, err := engine.Open(ctx, job.Engine)
	if err != nil {
		return err
	}
	defer loaded.Close()
	r := run{progress: job.Progress, disk: &scratch{dir: os.TempDir()}, scorer: scorer{
		engine: loaded, request: engine.Request{Models: loaded.Models(), AcceptAll: job.AcceptAll}, tags: tags,
		layout: scorefile.Layout{Format: format, Classes: loaded.Models()[0].Bundle.Classes, Tags: keywords,
			Hips: loaded.Models()[0].Bundle.Preprocess.NeedsLandmarks()},
	}}
	defer r.disk.close()
	if isStream(job.Out) {
		return r.toStream(ctx, job)
	}
	return r.toStore(ctx, job)
}

func (r *run) toStore(ctx context.Context, job Job) (err error) {
	out := &store{path: job.Out, layout: r.scorer.layout, settings: r.scorer.settings(job.Shard)}
	defer out.close()
	if _, err := out.earlier(); err != nil { // before the listing, which may take long
		return err
	}
	r.disk.dir = filepath.Dir(out.path)
	if r.listing, err = list(ctx, job, r.disk); err != nil {
		return err
	}
	out.listing = r.listing
	if err := out.open(job.Overwrite); err != nil {
		return err
	}
	return r.to(ctx, out)
}

func (r *run) toStream(ctx context.Context, job Job) (err error) {
	if r.listing, err = list(ctx, job, r.disk); err != nil {
		return err
	}
	out := &stream{destination: job.Stdout}
	if job.Out != "-" {
		file, err := os.OpenFile(job.Out, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		out.destination = file
	}
	out.unsaved.Write(r.scorer.layout.Header())
	return r.to(ctx, out)
}

func (s scorer) settings(shard Shard) settings {
	first := s.request.Models[0]
	current := settings{
		Format: recordFormat, Version: first.Bundle.Version(), Precision: string(first.Precision),
		Tags: s.layout.Tags, Shard: shard.String(), AcceptAll: s.request.AcceptAll, Text: s.layout.Format,
	}
	for _, model := range s.request.Models {
		current.Models = append(current.Models, model.Name)
	}
	return current
}
