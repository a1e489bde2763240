package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/servetest"
)

func TestAMistypedCommandFailsAndSaysWhatToWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, cause := range map[string]string{
		"spool lst --spool spool":                  `unknown command "lst"`,
		"spool --spool spool":                      "list, resend or drop",
		"score --bundle bundle":                    "name at least one image",
		"bench --bundle bundle":                    "name at least one image",
		"score --bundle bundle --memory 4G images": "whole number of MiB",
		"score --bundle bundle --memory 0 images":  "whole number of MiB",
		"score --bundle bundle --out s.xlsx a.png": "not written as .xlsx",
		"serve --bundle bundle --listen 8080":      "--listen must be HOST:PORT",
	} {
		root := rootCommand()
		root.SetArgs(strings.Fields(line))
		root.SetOut(io.Discard)
		assert.ErrorContains(t, root.ExecuteContext(t.Context()), cause, line)
	}
}

func TestModelsMayBeListedOrRepeated(t *testing.T) {
	dir, image := filepath.Join(t.TempDir(), "bundle"), filepath.Join(t.TempDir(), "a.png")
	servetest.Spec{}.WriteTo(t, dir)
	require.NoError(t, os.WriteFile(image, servetest.Picture(1).PNG(t), 0o600))
	listed := currimae(t, "score", "--bundle", dir, "--model", "soup,ge2", image)
	assert.Regexp(t, `(?s),soup,.*,ge2,`, listed)
	assert.Equal(t, currimae(t, "score", "--bundle", dir, "--model", "soup", "--model", "ge2", image), listed)
}
