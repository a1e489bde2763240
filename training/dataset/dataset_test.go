package dataset

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/phantom"
)

func tree(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func TestSplitsAreNeverClassesAndTestIsLeftAlone(t *testing.T) {
	files := map[string]string{
		"Train/b/1.png": "", "Train/b/patient7_1.png": "", "Train/a/deep/2.png": "", "Train/a/Thumbs.db": "", "Train/a/._2.png": "",
		"valid/b/patient7_2.png": "", "test/broken.csv": "",
	}
	dir := tree(t, files)
	split, err := OpenSplit(t.Context(), dir, "", 0.2)
	require.NoError(t, err)
	require.Equal(t, []string{"a", "b"}, split.Train.Classes)
	require.Equal(t, []string{dir + "/Train/a/deep/2.png", dir + "/Train/b/1.png"}, split.Train.Paths())
	require.Equal(t, [][]bool{{false, true}}, split.Validation.Labels(), "classes are matched by name")
	require.Equal(t, 1, split.Overlap)

	files["test/c/9.png"], files["train.csv"] = "", "path,x\nTrain/b/1.png,1\n"
	dir = tree(t, files)
	unlabeled, _, err := Unlabeled(dir)
	require.NoError(t, err)
	require.Equal(t, []string{dir + "/Train/b/1.png"}, unlabeled, "the label file wins")

	_, err = OpenSplit(t.Context(), tree(t, map[string]string{"test/a/1.png": "", "val/a/1.png": ""}), "", 0.2)
	require.ErrorContains(t, err, "none named train")
	_, err = OpenSplit(t.Context(), tree(t, map[string]string{"a/1.png": "", "b/2.png": "", "3.png": ""}), "", 0.2)
	require.ErrorContains(t, err, "beside the class folders, and so have no class (1): 3.png")
	below := map[string]string{"test_set/a/1": "", "train_set/a/1": "", "train_set/a/2": "", "train_set/b/3": "", "train_set/b/4": ""}
	dir = filepath.Join(t.TempDir(), "subject1")
	require.NoError(t, os.Rename(tree(t, below), dir))
	split, err = OpenSplit(t.Context(), dir, "", 0.5)
	require.NoError(t, err, "a folder above the data names no patient")
	require.Equal(t, []string{"a", "b"}, split.Train.Classes)
	_, err = OpenSplit(t.Context(), tree(t, map[string]string{"images/1.png": ""}), "", 0.2)
	require.ErrorContains(t, err, "at least two classes")
}

func TestMulticlassNeedsOneLabelForEachImage(t *testing.T) {
	_, err := OpenSplit(t.Context(), tree(t, map[string]string{"train.csv": "path,a,b\nx,1,1\n", "x": ""}), bundle.MultiClass, 0.2)
	require.ErrorContains(t, err, "needs exactly one")
}

func TestPatientsInNames(t *testing.T) {
	for path, patient := range map[string]string{
		"/d/CNV/CNV-103044-8.jpeg": "103044", "/d/NORMAL/NORMAL-103044-1.jpeg": "103044",
		"/d/IM-0033-0001-0001.jpeg": "im-0033", "/d/NORMAL2-IM-0033-0001.jpeg": "normal2-im-0033",
		"/d/person1830_bacteria_4693.jpeg": "person1830", "/d/00000013_005.png": "00000013",
		"/d/patient00007/study1/view1_frontal.jpg": "patient00007", "/d/scan_12.png": "", "/d/IM-0001-0001.dcm": "",
	} {
		require.Equal(t, patient, patientInName(path), path)
	}
}

func TestPatientsInDICOMTags(t *testing.T) {
	radiograph, err := dicomwrite.Radiograph(dicomwrite.Monochrome2, phantom.Series(8, 1)[0])
	require.NoError(t, err)
	patients := func(id func(file int) string, broken ...string) (found []string) {
		files := map[string]string{}
		for _, name := range broken {
			files[name] = ""
		}
		for file := range 8 {
			files[fmt.Sprintf("%d/patient%d_x.dcm", file/4, file)] = strings.Replace(string(radiograph), "PHANTOM", id(file), 1)
		}
		split, err := OpenSplit(t.Context(), tree(t, files), "", 0.5)
		require.NoError(t, err)
		for _, sample := range split.Validation.Samples {
			found = append(found, sample.Patient)
		}
		return found
	}
	paired := patients(func(file int) string { return fmt.Sprintf("CHILD-%d", file/2) })
	require.Len(t, paired, 4)
	require.Len(t, slices.Compact(paired), 2, "both images of a child are held out together")
	require.Contains(t, patients(func(int) string { return "REMOVED" })[0], "patient", "a placeholder leaves it to the names")
	besideBroken := patients(func(int) string { return "REMOVED" }, "0/patient9_x.dcm")
	require.GreaterOrEqual(t, len(besideBroken), 4)
	require.NotContains(t, besideBroken, "REMOVED")
}

func TestHoldOutIsByPatientStratifiedAndBlindToOrderAndPlace(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	set := Set{Classes: []string{"common", "rare"}}
	for patient := range 400 {
		for visit := range 1 + rng.IntN(4) {
			set.Samples = append(set.Samples, Sample{
				Path: fmt.Sprintf("/here/%d_%d", patient, visit), Patient: fmt.Sprint(patient), Labels: []bool{rng.IntN(2) == 0, patient < 2},
			})
		}
	}
	patients := func(set Set) (ids []string) {
		for _, sample := range set.Samples {
			ids = append(ids, sample.Patient)
		}
		return slices.Compact(slices.Sorted(slices.Values(ids)))
	}
	var split Split
	var err error
	split.Train, split.Validation, err = holdOut(set, 0.2)
	require.NoError(t, err)
	require.Equal(t, 400, len(patients(split.Train))+len(patients(split.Validation)), "no patient is on both sides")
	require.InDelta(t, 0.2, float64(len(split.Validation.Samples))/float64(len(set.Samples)), 0.01)
	for _, side := range []Set{split.Train, split.Validation} {
		require.True(t, slices.ContainsFunc(side.Samples, func(s Sample) bool { return s.Labels[1] }))
	}

	slices.Reverse(set.Samples)
	for i := range set.Samples {
		set.Samples[i].Path = "/moved" + set.Samples[i].Path
	}
	_, again, err := holdOut(set, 0.2)
	require.NoError(t, err)
	require.Equal(t, patients(split.Validation), patients(again))
}

func TestDecodeNamesABadFileAndFingerprintFollowsContent(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, phantom.WriteSet(dir, 16, 3))
	paths, err := Images(dir)
	require.NoError(t, err)
	images, err := Decode(t.Context(), paths, Shrunk(32), io.Discard)
	require.NoError(t, err)
	require.Equal(t, phantom.Series(16, 3)[2].Pix, images[2].Pix)
	before, err := Digests(t.Context(), paths)
	require.NoError(t, err)

	require.NoError(t, os.Truncate(paths[1], 60))
	_, err = Decode(t.Context(), paths, Square(8), io.Discard)
	require.ErrorContains(t, err, paths[1])
	after, err := Digests(t.Context(), paths)
	require.NoError(t, err)
	require.NotEqual(t, Fingerprint(before), Fingerprint(after))
}
