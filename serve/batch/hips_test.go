package batch_test

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/phantom"
)

func TestEachHipHasARowThatFollowsItsLandmarks(t *testing.T) {
	drawn := phantom.NewPelvis(1)
	a, b := servetest.NewPelvis(t, drawn), servetest.NewPelvis(t, phantom.NewPelvis(2))
	job := newJob(t, servetest.Hips, map[string][]byte{"a.dcm": a.DICOM, "a.pts": a.Landmarks, "images/T00/b.dcm": b.DICOM})
	assertHips := func(first int, want servetest.Pelvis) {
		t.Helper()
		for side, name := range []string{"right", "left"} {
			row := rows(t)[first+side]
			score, err := strconv.ParseFloat(row[6], 64)
			require.NoError(t, err)
			assert.Equal(t, []string{"0", name}, []string{row[1], row[5]})
			assert.InDelta(t, want.Scores[side], score, 1e-5)
		}
	}
	var progress bytes.Buffer
	job.Progress = &progress
	require.ErrorContains(t, batch.Run(t.Context(), job), "1 of 2 files")
	assert.Equal(t, strings.Split("path,frame,model,version,precision,hip,osteoarthritis,positive,error", ","), rows(t)[0])
	assertHips(1, a)
	assert.Contains(t, rows(t)[3][8], "no_landmarks: ")

	require.NoError(t, os.MkdirAll("pointfiles/T00", 0o700))
	require.NoError(t, os.WriteFile("pointfiles/T00/b.dcm.pts", b.Landmarks, 0o600))
	require.NoError(t, batch.Run(t.Context(), job))
	assert.Contains(t, progress.String(), "(1 kept from the run before)")
	assertHips(1, a)
	assertHips(3, b)

	drawn.Landmarks[1][20].Y += 50
	moved := servetest.NewPelvis(t, drawn)
	require.NotEqual(t, a.Scores, moved.Scores)
	require.NoError(t, os.WriteFile("a.pts", append(moved.Landmarks, "\n\n\n"...), 0o600))
	require.NoError(t, batch.Run(t.Context(), job))
	require.Len(t, rows(t), 5)
	assertHips(1, moved)
}
