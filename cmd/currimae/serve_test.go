package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/servetest"
)

// serveWith starts a server from a configuration file beside two bundles, and returns its first line of log.
func serveWith(t *testing.T, text string, flags ...string) (string, error) {
	dir := t.TempDir()
	servetest.Spec{PixelCheck: true}.WriteTo(t, filepath.Join(dir, "chest"))
	servetest.Hips.WriteTo(t, filepath.Join(dir, "hips"))
	servetest.Spec{}.WriteTo(t, filepath.Join(dir, "unchecked"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte("secret"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "serve.yaml"), []byte(text), 0o600))
	ctx, stop := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	first := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(reader).ReadString('\n')
		first <- line
		stop()
		_, _ = io.Copy(io.Discard, reader)
	}()
	root := rootCommand()
	root.SetArgs(append([]string{"serve", "--config", filepath.Join(dir, "serve.yaml"), "--listen", "127.0.0.1:0"}, flags...))
	root.SetErr(writer)
	err := root.ExecuteContext(ctx)
	writer.Close()
	return <-first, err
}

func TestOneFileHoldsEverySettingAndFlagsWin(t *testing.T) {
	const text = `
bundle: [a=chest, b=unchecked]
model: [a.soup, a.ge2, b.soup]
listen: no address at all
precision: int8
log-format: json
memory: 900
drain: 3s
token-file: token
without-pixel-check: yes
spool: spool
dicom-listen: 127.0.0.1:0
dicom-allow: [127.0.0.1, 192.0.2.0/24]
destinations:
  pacs: {url: "dicom://PACS@127.0.0.1:1", calling-ae: AI}
  web: {url: "http://127.0.0.1:1/dicom-web", token-file: token}
routes:
  - {modality: [CR, DX], model: a.ge2, to: pacs, thresholds: {viral: 0.8}, codes: {viral: {scheme: SCT, value: 75570004, meaning: Viral pneumonia}}}
  - {called-ae: OTHER, modality: CR, model: b.soup}
`
	for _, saved := range []string{text, "\ufeff---" + strings.ReplaceAll(text, "\n", "\r\n") + "---\r\n"} {
		line, err := serveWith(t, saved, "--precision", "fp32")
		require.NoError(t, err)
		assert.Regexp(t, `"msg":"listening".*"dicom":"127.0.0.1:\d+","models":3,"device":"cpu","precision":"fp32"`, line)
	}
}

func TestSettingsThatCannotWorkStopTheStart(t *testing.T) {
	const gateway = "spool: spool\nresults-to: dicom://PACS@127.0.0.1:1\n"
	const chest = gateway + "bundle: chest\n"
	for text, cause := range map[string]string{
		"bundle: chest\nqueu: 3":                                           `line 2: "queu" is no setting`,
		"bundle: chest\nqueue: many":                                       `line 2: invalid argument "many"`,
		"bundle: chest\ntoken-file:":                                       "token-file needs one value",
		"bundle: chest\nqueue: 1\nqueue: 2":                                "already defined",
		"bundle: chest\n---\ntoken-file: token":                            "more than one YAML document",
		"bundle: chest\ndrain: 0":                                          "longer than 0",
		chest + "retry-for: 0s":                                            "longer than 0",
		gateway + "bundle: hips":                                           "needs a landmarks file",
		chest + "destinations: {b: {url: 'http://[::1]', calling-ae: AI}}": "calling-ae is for",
		chest + "destinations: {b: {url: 'dicom://A@[::1]:1', trust-empty-reply: true}}": "is for a DICOMweb",
		"queue: 3":                    "--bundle must name",
		"bundle: chest\nspool: spool": "needs --results-to",
		"bundle: chest\ndicom-listen: 127.0.0.1:0":                  "needs --spool",
		"bundle: chest\nclient-ca: token":                           "TLS needs --tls-cert",
		gateway + "bundle: unchecked":                               "no check on the pixels",
		gateway + "bundle: [a=chest, b=chest]":                      "several bundles",
		chest + "routes: [{modalty: CR}]":                           `line 4: "modalty" is no key`,
		chest + "routes: {modality: CR}":                            "line 4: expected a list",
		chest + "routes: [{thresholds: {viral: 80%}}]":              "expected a number",
		chest + "routes: [{attention: maybe}]":                      "expected true or false",
		chest + "destinations: {b: 'dicom://A@[::1]:1'}":            "expected keys with values",
		chest + "dicom-listen: 11112":                               "--dicom-listen must be HOST:PORT",
		chest + "spool-size: 20GB":                                  "whole number of MiB",
		"bundle: chest\nspool: ~/spool":                             "only a shell expands ~",
		chest + "routes: [{modality: [CR, DX]}, {modality: dx}]":    "route 2: route 1 takes the same",
		chest + "routes: [{model: soup}, {called-ae: CURRIMAE}]":    "route 2: route 1 takes the same",
		chest + "routes: [{modality: 'CR, DX'}]":                    "not one modality",
		chest + "routes: [{model: ge4}]":                            "route 1: no such model",
		chest + "model: soup,m2":                                    "leaves out the bundle's default",
		chest + "routes: [{to: archive}]":                           `no destination named "archive"`,
		chest + "routes: [{thresholds: {virus: 0.5}}]":              `"virus", which is not a class`,
		chest + "routes: [{thresholds: {viral: 80}}]":               "from 0 to 1",
		chest + "routes: [{thresholds: {viral: }}]":                 "is empty",
		chest + "routes: [{codes: {viral: {scheme: SCT}}}]":         `the code of "viral"`,
		chest + "destinations: {b: {url: 'dicom://127.0.0.1:1'}}":   "the URL must be",
		chest + "destinations: {b: {url: 'http://u:p@127.0.0.1'}}":  "do not go in the URL",
		chest + "destinations: {b: {url: 'http://[::1]', ca: ca}}":  "need https://",
		chest + "destinations: {b: {url: 'http://[::1]', user: u}}": "goes with password-file",
	} {
		_, err := serveWith(t, text)
		assert.ErrorContains(t, err, cause, text)
	}
}
