package batch_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/oracle"
	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/servetest"
)

func pathsOf(t *testing.T, job batch.Job) (paths []string) {
	table, err := csv.NewReader(strings.NewReader(fresh(t, job))).ReadAll()
	require.NoError(t, err)
	require.NotEmpty(t, table, job.Paths)
	for _, row := range table[1:] {
		paths = append(paths, row[0])
	}
	return paths
}

func TestEveryKindOfInput(t *testing.T) {
	file := picture.PNG(t)
	job := newJob(t, servetest.Spec{}, map[string][]byte{
		"d/a.png": file, "d/[b].jpg": file, "d/.hidden.png": file, "d/e/c.png": file, "d/e/f/g\n.png": file,
		"d/labels.csv": []byte("path;x\ne/c.png;1\nmissing.png;0\na.png;0\n"),
	})
	require.NoError(t, os.Symlink("..", "d/e/loop"))
	for arguments, want := range map[string][]string{
		"d/*.png":             {"d/a.png"},
		"**/*.png":            {"d/a.png", "d/e/c.png", "d/e/f/g\n.png"},
		"d/**/f":              {"d/e/f/g\n.png"},
		"*/*.{jpg,png,csv}":   {"d/[b].jpg", "d/a.png"},
		"d/[b].jpg":           {"d/[b].jpg"},
		"d/e/c.png ./d/e/c.*": {"d/e/c.png"},
		"d/labels.csv":        {"d/e/c.png", "d/missing.png", "d/a.png"},
		"d/e/f d/a.png d//":   {"d/e/f/g\n.png", "d/a.png", "d//[b].jpg", "d//e/c.png"},
	} {
		job.Paths = strings.Fields(arguments)
		require.Equal(t, want, pathsOf(t, job), arguments)
	}
	for input, want := range map[string][]string{
		"\ufeffd/e/c.png\r\n\r\ngone.png\r\nd/labels.csv\nd/a.png": {"d/e/c.png", "gone.png", "d/a.png"},
		"d/e/f/g\n.png\x00d/a.png\x00":                             {"d/e/f/g\n.png", "d/a.png"},
	} {
		job.Paths, job.Stdin = []string{"-"}, strings.NewReader(input)
		require.Equal(t, want, pathsOf(t, job))
	}
}

func TestShardsAddUpWhereverTheFilesLie(t *testing.T) {
	files, list := map[string][]byte{}, "path,x\n"
	for index := range 30 {
		files[fmt.Sprintf("data/%d/view1.png", index)] = nil
		list += fmt.Sprintf("%d/view1.png,1\n", index)
	}
	files["data/list.csv"] = []byte(list)
	job := newJob(t, servetest.Spec{}, files)
	mounted := filepath.Join(t.TempDir(), "mounted")
	here, err := filepath.Abs("data")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(here, mounted))
	whole := pathsOf(t, job)
	var joined []string
	for number, place := range []string{mounted, "data/list.csv", mounted + "/*/*.png"} {
		job.Paths = []string{place}
		require.NoError(t, job.Shard.Set(fmt.Sprint(number, "/3")))
		part := pathsOf(t, job)
		require.NotEmpty(t, part)
		for _, path := range part {
			joined = append(joined, strings.Replace(path, mounted, "data", 1))
		}
	}
	require.Equal(t, whole, slices.Sorted(slices.Values(joined)))
	for _, wrong := range []string{"4/3", "1/0", "1", "-1/2"} {
		require.Error(t, job.Shard.Set(wrong))
	}
}

func radiograph(t *testing.T, header dicomwrite.Header) []byte {
	file, err := header.Radiograph(dicomwrite.Monochrome1, image.NewGray(image.Rect(0, 0, servetest.Size, servetest.Size)))
	require.NoError(t, err)
	return file
}

func TestTagsAndDeclinedImages(t *testing.T) {
	chest := radiograph(t, dicomwrite.Header{PatientID: "=1+1", PatientName: "Müller^Jo", BodyPart: "CHEST"})
	job := newJob(t, servetest.Spec{Edit: func(m *bundle.Manifest) { m.Accept.BodyParts = []string{"CHEST"} }}, map[string][]byte{
		"a.dcm": chest, "b.dcm": radiograph(t, dicomwrite.Header{PatientID: "007", PatientName: "K", BodyPart: "KNEE"}), "c.png": picture.PNG(t),
	})
	var summary bytes.Buffer
	job.Tags, job.Progress = []string{"PatientID", "(0010,0010)", "Rows"}, &summary
	require.ErrorContains(t, batch.Run(t.Context(), job), "1 of 3 files do not suit")
	require.Contains(t, summary.String(), "2 scored, 1 declined, 0 failed, 0 skipped")
	table, side := rows(t), fmt.Sprint(servetest.Size)
	require.Equal(t, []string{"error", "PatientID", "PatientName", "Rows"}, table[0][9:])
	require.Equal(t, []string{"", "'=1+1", "Müller^Jo", side}, table[1][9:])
	require.Regexp(t, "^not_scored: ", table[2][9])
	require.Equal(t, []string{"007", "K", side}, table[2][10:])
	require.Equal(t, []string{"", "", "", ""}, table[3][9:])

	job.AcceptAll, job.Overwrite = true, true
	require.NoError(t, batch.Run(t.Context(), job))
	require.NotEmpty(t, rows(t)[2][5])
	for _, wrong := range []string{"PatientIdent", "PixelData", "0009,1001", "TransferSyntaxUID", "ViewCodeSequence"} {
		job.Tags = []string{wrong}
		require.ErrorContains(t, batch.Run(t.Context(), job), wrong)
	}
}

func TestOtherObjectsAreSkippedButImagesWithoutPixelsFail(t *testing.T) {
	sound := radiograph(t, dicomwrite.Header{})
	noPixels, _, _ := bytes.Cut(sound, []byte("\xe0\x7f\x10\x00"))
	noRows, _, _ := bytes.Cut(sound, []byte("\x28\x00\x02\x00US"))
	job := newJob(t, servetest.Spec{}, map[string][]byte{
		"README": nil, "a.dcm": sound, "no-pixels.dcm": noPixels, "no-rows.dcm": noRows,
	})
	for _, name := range []string{"public/rtplan.dcm", "public/test-SR.dcm", "public/DICOMDIR.dcm", "made/bad_icon_only.dcm"} {
		job.Paths = append(job.Paths, oracle.Shared(t, "dicom", name))
	}
	var summary bytes.Buffer
	job.Progress = &summary
	require.ErrorContains(t, batch.Run(t.Context(), job), "3 of 4 files")
	require.Contains(t, summary.String(), "1 scored, 0 declined, 3 failed, 4 skipped")
	require.Len(t, rows(t), 5)
}
