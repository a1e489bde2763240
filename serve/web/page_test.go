package web_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/servetest"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("Chromium is not installed")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox,
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, actions...))
}

func (b browser) value(script string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	require.NoError(b.t, err)
	return text
}

func (b browser) await(condition string) {
	b.t.Helper()
	servetest.Await(b.t, func() bool { return b.value(condition) == "true" })
}

func (b browser) text(id string) string {
	return b.value(`document.getElementById("` + id + `").innerText`)
}

func (b browser) upload(name string, content []byte) {
	path := filepath.Join(b.t.TempDir(), name)
	require.NoError(b.t, os.WriteFile(path, content, 0o600))
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#chooser"), []string{path}))
	b.await(fmt.Sprintf(`document.getElementById("name").textContent == %q && !files.innerText.includes("Waiting")`, name))
}

func TestThePageInChromium(t *testing.T) {
	b, spec := startBrowser(t), servetest.Spec{PixelCheck: true}
	address, stop, err := serve.Start(t.Context(), serve.Config{Engine: spec.Write(t), Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer func() { assert.NoError(t, stop()) }()
	b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(address))
	assertScores := func(picture servetest.Picture) {
		for class, name := range []string{"viral", "bacterial", "other"} {
			of := func(model string) float64 { return spec.Expected(model, picture)[class] }
			shown := func(model string) string {
				return fmt.Sprintf("%.3f%s", of(model), map[bool]string{true: " positive"}[of(model) >= 0.5])
			}
			assert.Regexp(t, name+`\s+`+shown("ge2")+`\s+`+shown("soup")+`\s+[^p]`, b.text("scores"))
			assert.Contains(t, b.text("members"), fmt.Sprintf("%s\t%.3f\t%.3f", name, of("soup"), of("m2")))
		}
	}

	const markup = `<img src=x onerror=window.injected=1>.dcm`
	b.upload(markup, servetest.DICOM(t, 1, 2, servetest.Black, 4))
	assert.Equal(t, "undefined 1", b.value(`window.injected + " " + document.images.length`))
	assert.Contains(t, b.text("files"), markup)
	assertScores(1)
	assert.Regexp(t, `(?s)ge2, mean of 2\s+soup.*Inference time\s+[\d.]+ ms a frame\s+[\d.]+ ms`, b.text("scores"))
	b.await(`picture.naturalWidth == 8`)
	assert.Equal(t, "true", b.value(`document.documentElement.scrollWidth <= 360`), "nothing sticks out of a narrow screen")

	input := servetest.Picture(1).Input()
	brightest := slices.Index(input, slices.Max(input))
	assert.Equal(t, "255,240,0,255", b.value(fmt.Sprintf(`map.getContext("2d").getImageData(%d, %d, 1, 1).data`, brightest%8, brightest/8)))

	b.do(chromedp.Focus(chromedp.CSS("#files button")), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.ArrowRight))
	assert.Equal(t, "2 of 4", b.text("frame-number"))
	assertScores(2)
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.End))
	assert.Equal(t, "1", b.value(`getComputedStyle(map).opacity`))
	b.do(chromedp.Focus(chromedp.CSS("#frame")), chromedp.KeyEvent(kb.ArrowRight))
	assert.Contains(t, b.text("report"), "Not scored")
	assert.NotContains(t, b.text("report"), "viral")

	b.upload("broken.png", servetest.Picture(1).PNG(t)[:50])
	assert.Contains(t, b.text("report"), "This file is incomplete.")
	assert.Equal(t, "false", b.value(`picture.checkVisibility() || scores.checkVisibility()`), "nothing of the last file stays")
	b.do(chromedp.Focus(chromedp.CSS("#files button")), chromedp.KeyEvent(kb.Enter))
	assert.Equal(t, markup, b.text("name"))
	assert.Equal(t, "true", b.value(`performance.getEntriesByType("resource").every(entry => entry.name.startsWith(location.origin))`))

	t.Run("a page on another origin", func(t *testing.T) {
		other := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(writer, `<!doctype html><script>Promise.allSettled([fetch("%s/v1/models"),
				fetch("%[1]s/v1/models/soup/predict", {method: "POST", mode: "no-cors", body: "x"})]).then(all => document.title = all[0].status)</script>`, address)
		}))
		defer other.Close()
		b.do(chromedp.Navigate(other.URL))
		b.await(`document.title == "rejected"`)
		b.do(chromedp.Navigate(address + "/metrics"))
		metrics := b.value(`document.body.innerText`)
		assert.Contains(t, metrics, `outcome="forbidden",route="/v1/models/:model/predict"} 1`)
		assert.NotContains(t, metrics, `outcome="unknown_format"`)
	})
}
