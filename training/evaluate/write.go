package evaluate

import (
	"bytes"
	"context"
	"fmt"
	picture "image"
	"image/jpeg"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/training/report"
)

// The files in a job's Out.
const (
	MetricsFile = "metrics.json"
	ReportFile  = "report.html"
	// ScoresFile is not scores.csv, which may be a long run of score.
	ScoresFile = "eval-scores.csv"
)

const thumbnailSide = 384

// prepareOut fails before the long work if the results could not be written, or would replace other files.
func (e *evaluation) prepareOut(context.Context) error {
	for _, name := range []string{MetricsFile, ReportFile, ScoresFile} {
		path := filepath.Join(e.Out, name)
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		start, err := io.ReadAll(io.LimitReader(file, 256))
		_ = file.Close() // only read
		if ours := bytes.Contains(start, []byte(report.Generator)) || scorefile.Holds(start); err != nil || (len(start) > 0 && !ours) {
			return fmt.Errorf("%s was not written by eval, so it will not be replaced", path)
		}
	}
	if err := os.MkdirAll(e.Out, 0o755); err != nil {
		return err
	}
	probe, err := e.pending(MetricsFile)
	if err != nil {
		return err
	}
	return probe.Cleanup()
}

func (e *evaluation) pending(name string) (*renameio.PendingFile, error) {
	return renameio.NewPendingFile(filepath.Join(e.Out, name), renameio.WithTempDir(e.Out), renameio.WithPermissions(0o644))
}

// write replaces no file until all are on disk.
func (e *evaluation) write(ctx context.Context) error {
	contents := map[string]func() ([]byte, error){MetricsFile: e.report.JSON, ReportFile: e.report.HTML}
	if len(e.Scores) == 0 {
		contents[ScoresFile] = func() ([]byte, error) { return e.scoresText(), nil }
	}
	var files []*renameio.PendingFile
	for name, content := range contents {
		file, err := e.pending(name)
		if err != nil {
			return err
		}
		defer func() { _ = file.Cleanup() }() // nothing to do once it is in place
		text, err := content()
		if err == nil {
			_, err = file.Write(text)
		}
		if err != nil {
			return fmt.Errorf("writing %s: %w", name, err)
		}
		files = append(files, file)
	}
	if err := ctx.Err(); err != nil {
		return err // pictures may be missing
	}
	for _, file := range files {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	slog.Info("wrote the report", "to", filepath.Join(e.Out, ReportFile))
	return nil
}

// scoresText is what `score --accept-all` would write.
func (e *evaluation) scoresText() []byte {
	layout := scorefile.Layout{Format: scorefile.CSV, Classes: e.bundle.Classes, Hips: e.bundle.Preprocess.NeedsLandmarks()}
	text, rows := layout.Header(), make([]scorefile.Row, len(e.models))
	for _, image := range e.images {
		for index, name := range e.models {
			row := scorefile.Row{
				Path: image.Path, Frame: scorefile.NoFrame, Model: name, Hip: image.Hip,
				Version: e.report.Bundle.Version, Precision: e.report.Bundle.Precision, Fault: image.fault,
			}
			if image.fault.Code == "" {
				model, _ := e.bundle.Model(name)
				row.Frame, row.Scores, row.Positive = 0, image.scores[index], e.bundle.Positive(model, image.scores[index])
			}
			rows[index] = row
		}
		text = append(text, layout.Text(rows)...)
	}
	return text
}

// thumbnail is nil if the image is not here, as may be when its scores came from a file.
func thumbnail(ctx context.Context, path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := dicomio.ReadFile(path)
	if err != nil {
		return nil
	}
	longer := max(file.Size().X, file.Size().Y, thumbnailSide)
	size := file.Size().Mul(thumbnailSide).Div(longer)
	grey, err := file.Resized(ctx, 0, picture.Pt(max(size.X, 1), max(size.Y, 1)))
	if err != nil {
		return nil
	}
	return asJPEG(grey)
}

func asJPEG(grey *picture.Gray) []byte {
	var encoded bytes.Buffer
	if jpeg.Encode(&encoded, grey, &jpeg.Options{Quality: 85}) != nil {
		return nil
	}
	return encoded.Bytes()
}
