package main

import (
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/training/phantom"
)

const programVariable = "CURRIMAE_TEST_AS_PROGRAM"

// TestMain lets a shell run the test program as currimae.
func TestMain(m *testing.M) {
	if os.Getenv(programVariable) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// shortening stands in for the program. It only shortens the work, and picks a free port.
const shortening = `#!/bin/sh
case $1 in
  train) set -- "$@" %s ;;
  bench) set -- "$@" --duration 1ms ;;
  serve) set -- "$@" --listen %s ;;
esac
exec "%s" "$@"
`

func TestTheCommandsOfTheREADME(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	dir, address := t.TempDir(), pacstest.Address(pacstest.FreePorts(t, 1)[0])
	writeUsersFiles(t, dir)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bin/currimae"), fmt.Appendf(nil, shortening, strings.Join(tiny, " "), address, os.Args[0]), 0o700))

	// `make check-readme` runs the targets. Here they need only exist.
	script := fmt.Sprintf("set -e\ntrap 'kill $!; wait' EXIT\nmake() { command make --directory=%q --dry-run \"$@\" >/dev/null; }\n", must(filepath.Abs("../..")))
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(readme, -1) {
		script += strings.ReplaceAll(string(block[1]), "127.0.0.1:8080", address)
	}
	shell := exec.CommandContext(t.Context(), "bash", "-c", script)
	shell.Dir, shell.Env = dir, append(os.Environ(), programVariable+"=1", "XDG_CACHE_HOME="+dir)
	said, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", said)

	assert.Regexp(t, `\{"model":"ge2",.*"scores":\{`, string(said))
	for _, name := range []string{"report/report.html", "scores.csv", "bench.json"} {
		assert.FileExists(t, filepath.Join(dir, name))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// writeUsersFiles makes what the README takes for granted: images/ with a test split, new-images/ and chest.dcm.
func writeUsersFiles(t *testing.T, dir string) {
	images := filepath.Join(dir, "images")
	require.NoError(t, phantom.WriteSet(images, 48, 180))
	rows := strings.SplitAfter(string(must(os.ReadFile(filepath.Join(images, "train.csv")))), "\n")
	require.NoError(t, os.WriteFile(filepath.Join(images, "train.csv"), []byte(strings.Join(rows[:161], "")), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(images, "test.csv"), []byte(rows[0]+strings.Join(rows[161:], "")), 0o600))

	picture := pacstest.Pictures(t, must(os.ReadFile(filepath.Join(images, "images/0000.png"))))[0]
	radiograph := must(dicomwrite.Radiograph(dicomwrite.Monochrome2, picture.(*image.Gray)))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "new-images"), 0o700))
	for _, name := range []string{"chest.dcm", "new-images/chest.dcm"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), radiograph, 0o600))
	}
}

func TestLinksBetweenThePagesLeadSomewhere(t *testing.T) {
	for _, page := range append(must(filepath.Glob("../../docs/*.md")), must(filepath.Glob("../../*.md"))...) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); assert.NoError(t, err, page) && link[2] != "" {
				assert.Contains(t, anchors(string(must(os.ReadFile(target)))), link[2], "%s links to %s", page, target)
			}
		}
	}
}

func anchors(page string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(plain, " ", "-"))
	}
	return names
}
