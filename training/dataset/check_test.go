package dataset

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func checkFiles() map[string]string {
	files := map[string]string{
		checkSplits: "\ufeffsubject;split\r\nCHECK-01,train\r\n\"check-02\";\"Train\"\r\n03,val\r\nCHECK-04, test\r\n",
		checkTargets: `{
			"CHECK-01/T00/right": {"kellgren": 2}, "CHECK-01/T00/left": {"kellgren": 1.0, "other": NaN},
			"CHECK-01/T08/right": {"kellgren": 0}, "CHECK-01/T08/left": {"kellgren": "4"},
			"CHECK-02/T00/right": {"kellgren": 3}, "CHECK-02/T00/left": {"kellgren": NaN},
			"CHECK-02/T02/right": {"kellgren": 9}, "CHECK-02/T02/left": {"kellgren": 0},
			"CHECK-02/T08/right": {"kellgren": 0}, "CHECK-02/T08/left": {"kellgren": 0},
			"CHECK-03/T00/right": {"kellgren": 0}, "CHECK-03/T00/left": {"kellgren": 3},
			"CHECK-04/T00/right": {"kellgren": 2}, "CHECK-04/T00/left": {"kellgren": 2}, "CHECK-05/T00/left": null}`,
	}
	for _, name := range []string{"01_T00", "01_T08", "02_T00", "02_T02", "02_T08", "03_T00", "04_T00", "05_T00"} {
		path := fmt.Sprintf("/%s/%s_APO.dcm", name[3:], name)
		files["images"+path], files["pointfiles"+path+".pts"] = "", ""
	}
	delete(files, "pointfiles/T08/02_T08_APO.dcm.pts")
	return files
}

func hipsOf(set Set) (hips []string) {
	for _, s := range set.Samples {
		hips = append(hips, fmt.Sprint(s.Patient, " ", filepath.Base(s.Path)[3:6], " ", s.Hip, " ", s.Labels[0]))
	}
	return hips
}

func TestCHECKGivesTwoSamplesForEachGradedImage(t *testing.T) {
	dir := tree(t, checkFiles())
	split, err := OpenSplit(t.Context(), dir, "", 0.2)
	require.NoError(t, err)
	require.Equal(t, []string{"CHECK-01 T00 right true", "CHECK-01 T00 left false", "CHECK-01 T08 right false", "CHECK-01 T08 left true"}, hipsOf(split.Train))
	require.Equal(t, []string{"CHECK-03 T00 right false", "CHECK-03 T00 left true"}, hipsOf(split.Validation))
	for _, warning := range []string{`no landmarks[^;]*\(1\).*02_T08`, `both hips[^;]*\(2\)`, `no split[^;]*\(1\).*05_T00`} {
		require.Regexp(t, warning, strings.Join(split.Train.Warnings, ";"))
	}
	test, err := OpenPart(t.Context(), dir, Test)
	require.NoError(t, err)
	require.Equal(t, []string{"CHECK-04 T00 right true", "CHECK-04 T00 left true"}, hipsOf(test))
	unlabeled, _, err := Unlabeled(dir)
	require.NoError(t, err)
	require.Len(t, unlabeled, 4, "the training patients' images that have landmarks, graded or not")
}

func TestCHECKRefusesBadSplitsAndTargets(t *testing.T) {
	for _, c := range [][3]string{
		{checkSplits, "CHECK-01,train\nCHECK-01,test", "puts CHECK-01 in both train and test"},
		{checkSplits, "CHECK-01,holdout", "is not a patient"}, {checkSplits, "", "names no patient"},
		{checkTargets, "[1]", "must map"}, {checkTargets, "{}", "no graded image"},
	} {
		files := checkFiles()
		files[c[0]] = c[1]
		_, err := OpenSplit(t.Context(), tree(t, files), "", 0.2)
		require.ErrorContains(t, err, c[2])
	}
}
