package web_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/training/phantom"
)

func TestThePageScoresBothHipsOnceTheLandmarksCome(t *testing.T) {
	b, pelvis := startBrowser(t), servetest.NewPelvis(t, phantom.NewPelvis(3))
	address, stop, err := serve.Start(t.Context(), serve.Config{Engine: servetest.Hips.Write(t), Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer func() { assert.NoError(t, stop()) }()
	b.do(chromedp.Navigate(address))
	b.upload("a.dcm", pelvis.DICOM)
	assert.Contains(t, b.text("report"), "This model needs landmarks.")
	choose := func(content []byte, outcome string) {
		path := filepath.Join(t.TempDir(), "A.dcm.pts")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		b.do(chromedp.SetUploadFiles(chromedp.CSS("#chooser"), []string{path}))
		b.await(fmt.Sprintf(`report.innerText.includes(%q)`, outcome))
	}
	choose(pelvis.Landmarks[:99], "cut short")
	choose(pelvis.Landmarks, "a.dcm, right hip")
	assert.Regexp(t, fmt.Sprintf(`osteoarthritis\s+%.3f`, pelvis.Scores[0]), b.text("scores"))
	b.do(chromedp.Focus(chromedp.CSS("#frame")), chromedp.KeyEvent(kb.ArrowRight))
	assert.Equal(t, []string{"a.dcm, left hip", "left"}, []string{b.text("name"), b.text("frame-number")})
	assert.Regexp(t, fmt.Sprintf(`osteoarthritis\s+%.3f`, pelvis.Scores[1]), b.text("scores"))
}
