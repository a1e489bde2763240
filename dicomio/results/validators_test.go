package results

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/models/oracle"
)

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "object.dcm")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func run(t *testing.T, tool string, arguments ...string) (string, error) {
	if _, err := exec.LookPath(tool); err != nil {
		t.Skip(tool + " is not installed")
	}
	output, err := exec.CommandContext(t.Context(), tool, arguments...).CombinedOutput()
	return string(output), err
}

// spoiled returns the path of a sound report in which some bytes were replaced.
func spoiled(t *testing.T, sound, wrong string) string {
	report, _ := varied("declined").build(t)
	require.Contains(t, string(report.Content), sound)
	return saved(t, bytes.ReplaceAll(report.Content, []byte(sound), []byte(wrong)))
}

func TestBothObjectsPassDciodvfy(t *testing.T) {
	for name := range variations {
		report, capture := varied(name).build(t)
		for _, object := range []Object{report, capture} {
			output, err := run(t, "dciodvfy", saved(t, object.Content))
			assert.NoError(t, err, "%s: %s", name, output)
			assert.NotContains(t, output, "Error", name)
		}
	}
	output, _ := run(t, "dciodvfy", spoiled(t, "UNVERIFIED", "VERIFIED  "))
	require.Contains(t, output, "Error")
}

func TestReportsPassDsrdump(t *testing.T) {
	for name := range variations {
		report, _ := varied(name).build(t)
		output, err := run(t, "dsrdump", saved(t, report.Content))
		assert.NoError(t, err, "%s: %s", name, output)
		output = strings.ReplaceAll(output, "W: The VR checker does not support this Specific Character Set", "")
		assert.NotRegexp(t, `(?m)^[WEF]: `, output, name)
	}
	_, err := run(t, "dsrdump", spoiled(t, "HAS OBS CONTEXT", "SELECTED FROM  "))
	require.Error(t, err)
}

func TestReportsPassPixelMed(t *testing.T) {
	const jar = "/usr/share/java/pixelmed.jar"
	modules, _ := run(t, "java", "--list-modules")
	if _, err := os.Stat(jar); err != nil || !strings.Contains(modules, "jdk.compiler") {
		t.Skip("PixelMed or a Java compiler is not installed")
	}
	arguments := []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms512m", "-Djdk.xml.xpathExprOpLimit=0",
		"-Djdk.xml.xpathExprGrpLimit=0", "-Djdk.xml.xpathTotalOpLimit=0", "-cp", jar, "testdata/Validate.java"}
	names := slices.Sorted(maps.Keys(variations))
	for _, name := range names {
		e := varied(name)
		if name == "forty" { // the validator is slow over each class, and the odd names come first
			e.in.Classes, e.in.Frames[0].Scores = e.in.Classes[:5], e.in.Frames[0].Scores[:5]
		}
		report, _ := e.build(t)
		arguments = append(arguments, saved(t, report.Content))
	}
	output, err := run(t, "java", append(arguments, spoiled(t, "C0034375", "C0034376"))...)
	require.NoError(t, err, output)
	verdicts := strings.Split(output, "\f")
	require.Len(t, verdicts, len(names)+2)
	for i, name := range names {
		assert.Contains(t, verdicts[i], "Found Root Template TID_1500", name)
		assert.NotRegexp(t, "Error|Warning", verdicts[i], name)
	}
	require.Contains(t, verdicts[len(names)], "Error")
}

func TestPydicomReadsBackNamesAndNumbers(t *testing.T) {
	type group struct {
		Score   float32
		Finding string
		Frame   int
	}
	var read map[string]struct {
		Patient, Study, Instance, Text string
		Groups                         []group
		Shape                          []int
	}
	files, objects := map[string][]byte{}, map[string]Object{}
	for name := range variations {
		objects[name], objects[name+" capture"] = varied(name).build(t)
		files[name], files[name+" capture"] = objects[name].Content, objects[name+" capture"].Content
	}
	oracle.Python(t, "testdata/read.py", files, &read)

	findings := map[string][]string{"findings": {"99CURRIMAE:C-Pneumonia", "", ""}, "coded": {"RADLEX:RID5350", "SCT:12345678901000119108", ""}}
	for name := range variations {
		e, report := varied(name), read[name]
		for _, key := range []string{name, name + " capture"} {
			assert.Equal(t, []string{e.patient, e.header.StudyUID, objects[key].SOPInstanceUID}, []string{read[key].Patient, read[key].Study, read[key].Instance})
		}
		assert.Len(t, read[name+" capture"].Shape, 3)
		assert.Contains(t, report.Text, "RESEARCH USE ONLY")
		if !e.in.scored() {
			assert.Empty(t, report.Groups)
			assert.Contains(t, report.Text, "NOT SCORED: "+e.in.NotScored)
			assert.NotContains(t, report.Text, "No finding")
			continue
		}
		require.Len(t, report.Groups, len(e.in.Classes))
		for class, got := range report.Groups {
			assert.Equal(t, e.in.Frames[max(got.Frame-1, 0)].Scores[class], got.Score, name)
			assert.Equal(t, name == "volume", got.Frame > 0)
			if want, ok := findings[name]; ok {
				assert.Equal(t, want[class], got.Finding)
			} else if e.in.Thresholds == nil {
				assert.Empty(t, got.Finding)
			}
		}
	}
	assert.Contains(t, read["forty"].Text, "肺炎")
	assert.Contains(t, read["volume"].Text, "for a normal class it is the lowest")
	assert.Less(t, len(files["volume"]), 16<<10)
}

func TestUIDsAndOwnershipSurviveAnotherProgramsSaving(t *testing.T) {
	resaved := func(content []byte, options ...string) []byte {
		path := saved(t, content)
		output, err := run(t, "dcmconv", append(options, path, path+".new")...)
		require.NoError(t, err, output)
		content, err = os.ReadFile(path + ".new")
		require.NoError(t, err)
		return content
	}
	e := varied("latin-1")
	report, capture := e.build(t)
	for _, options := range [][]string{{"+ti", "-F"}, {"+tb"}, {"+td"}, {"+U8"}} {
		again, captureAgain := e.buildFrom(t, resaved(e.file(t), options...))
		assert.True(t, bytes.Equal(report.Content, again.Content) && bytes.Equal(capture.Content, captureAgain.Content), options)
	}
	for _, object := range []Object{report, capture} {
		source, err := ReadSource(resaved(object.Content, "+ti", "-e"))
		require.NoError(t, err)
		assert.Equal(t, OwnResult, source.Ignored())
		assert.Equal(t, []string{"Ward", "A1"}, []string{source.set.Text(tag.IssuerOfPatientID), source.set.Text(tag.AccessionNumber)})
	}
}
