package dataset

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
)

func TestOneErrorCountsEveryFaultAndNamesTheFirst(t *testing.T) {
	files := map[string]string{"train.csv": "path,sick\na,1\nb,maybe\nc,0\nc,1\na,1\n", "a": "", "b": "", "c": ""}
	for image := range 8 {
		files["train.csv"] += fmt.Sprintf("gone%d,0\n", image)
	}
	dir := tree(t, files)
	_, err := OpenSplit(t.Context(), dir, "", 0.2)
	require.EqualError(t, err, dir+`: unknown labels (1): train.csv line 3 has "maybe" under "sick" instead of 0 or 1; `+
		"images listed twice with different labels or patients (1): c on lines 4 and 5 of train.csv; "+
		fmt.Sprintf("missing images (8): %s/gone0, %[1]s/gone1, %[1]s/gone2, %[1]s/gone3, %[1]s/gone4 and 3 more; ", dir)+
		"images listed twice, and taken once (1): a on lines 2 and 6 of train.csv")
	_, _, err = Unlabeled(dir)
	require.ErrorContains(t, err, "missing images (8)")
}

func TestWhatIsOnlyAWarning(t *testing.T) {
	dir := tree(t, map[string]string{
		"train.csv": "path,patient,sick\na,1,1\na,1,1\nb,2,0\nc,3,0\nd,4,1\n", "val.csv": "path,patient,Sick\ne,003,1\n",
		"test.csv": "path,patient,sick\nd,4,1\nf,1,0\ngone,9,0\n", "a": "", "b": "", "c": "", "d": "", "e": "", "f": "",
	})
	split, err := OpenSplit(t.Context(), dir, "", 0.2)
	require.NoError(t, err)
	require.Equal(t, []string{"a", "b"}, namesOf(split.Train.Paths()))
	require.Equal(t, []string{
		"images listed twice, and taken once (1): a on lines 2 and 3 of train.csv",
		"in the test split, missing images (1): " + dir + "/gone",
		"test images that are left out of the train split (1): " + dir + "/d",
		"patients in both the train and the test split, which flatters the test figures (1): 1",
		"patients of the validation split, whose training images are left out (1): 3",
	}, split.Train.Warnings)

	test, err := OpenPart(t.Context(), dir, Test)
	require.NoError(t, err)
	require.Equal(t, []string{"d", "f", "gone"}, namesOf(test.Paths()))
	require.Equal(t, "missing images (1): "+dir+"/gone", test.Warnings[0])
	unlabeled, _, err := Unlabeled(dir)
	require.NoError(t, err)
	require.NotContains(t, unlabeled, dir+"/d")
}

func TestNothingIsSelectedOnACopyOfTheTestSplit(t *testing.T) {
	dir := tree(t, map[string]string{"train.txt": "a 0\nb 1\n", "val.txt": "c 0\n", "test.txt": "c 0\n", "a": "", "b": "", "c": ""})
	_, err := OpenSplit(t.Context(), dir, "", 0.2)
	require.ErrorContains(t, err, "is also in the test split")
}

func TestParts(t *testing.T) {
	dir := tree(t, map[string]string{"train/a/1": "", "train/b/2": "", "val/B/3": "", "val/empty/notes.txt": ""})
	for _, c := range []struct {
		path  string
		part  Part
		names []string
	}{{dir, Validation, []string{"3"}}, {dir, All, []string{"1", "2", "3"}}, {dir + "/train", Test, []string{"1", "2"}}} {
		set, err := OpenPart(t.Context(), c.path, c.part)
		require.NoError(t, err)
		require.Equal(t, c.names, namesOf(set.Paths()))
	}
	set, err := OpenPart(t.Context(), dir, Validation)
	require.NoError(t, err)
	require.Equal(t, []string{"class folders with no images (1): " + dir + "/val/empty"}, set.Warnings)
	_, err = OpenPart(t.Context(), dir, Test)
	require.ErrorIs(t, err, ErrNoPart)
	_, err = OpenPart(t.Context(), tree(t, map[string]string{"test/a/1": "", "test_set/a/2": ""}), Test)
	require.ErrorContains(t, err, "two test splits, test and test_set")
}

func TestUnlabeledFindsDataSetsDeepInAFolder(t *testing.T) {
	dir := tree(t, map[string]string{
		"loose/1.png": "", "loose/Validation/2.png": "", "OCT2017/train/CNV/3.png": "", "OCT2017/test/CNV/4.png": "",
		"mine/train.txt": "5.png\n", "mine/5.png": "", "mine/6.png": "",
	})
	require.NoError(t, os.Symlink(dir+"/OCT2017", dir+"/OCT2017/train/back"))
	images, took, err := Unlabeled(dir)
	require.NoError(t, err)
	require.Equal(t, []string{"3.png", "1.png", "5.png"}, namesOf(images))
	require.Contains(t, took, "nothing of "+dir+"/loose/Validation")
	_, _, err = Unlabeled(tree(t, map[string]string{"test/1.png": ""}))
	require.ErrorContains(t, err, "no images outside validation and test splits")
}

func TestClassesMatchByNameWhereThereIsNoChoice(t *testing.T) {
	set := Set{Task: bundle.MultiLabel, Classes: []string{"Pleural Effusion", "Broncho-pneumonia"}, Samples: []Sample{{Labels: []bool{true, false}}}}
	matched, err := set.As(bundle.MultiLabel, []string{"broncho pneumonia", "pleural_effusion"})
	require.NoError(t, err)
	require.Equal(t, [][]bool{{false, true}}, matched.Labels())
	for _, c := range []struct {
		have, want []string
		cause      string
	}{
		{[]string{"HER2-"}, []string{"HER2"}, "not among"},
		{[]string{"AB"}, []string{"a b", "a_b"}, "not among"},
		{[]string{"a b", "a_b"}, []string{"ab"}, "has both"},
		{[]string{"a"}, []string{"a", "b"}, `no column "b"`},
	} {
		_, err := Set{Task: bundle.MultiLabel, Classes: c.have}.As(bundle.MultiLabel, c.want)
		require.ErrorContains(t, err, c.cause)
	}
}

func TestWalk(t *testing.T) {
	dir := tree(t, map[string]string{"b/1": "", "b/DICOMDIR": "", "a.png": "", "c.CSV": "", ".hidden/2": "", "__MACOSX/3": ""})
	require.NoError(t, os.Symlink(dir, dir+"/b/loop"))
	require.NoError(t, os.Symlink(dir+"/gone", dir+"/broken"))
	require.NoError(t, os.Symlink(dir+"/b", dir+"/d"))
	require.NoError(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	entries := slices.Collect(Walk(dir + "/"))
	require.ErrorIs(t, entries[3].Err, os.ErrNotExist)
	entries[3].Err = nil
	require.Equal(t, []Entry{
		{Path: dir + "/a.png"}, {Path: dir + "/b/1"}, {Path: dir + "/b/DICOMDIR", Companion: true}, {Path: dir + "/broken"},
		{Path: dir + "/c.CSV", Companion: true}, {Path: dir + "/d/1"}, {Path: dir + "/d/DICOMDIR", Companion: true},
		{Path: dir + "/pipe", Companion: true},
	}, entries)
	require.NotPanics(t, func() {
		for entry := range Walk(dir) {
			if entry.Path == dir+"/b/1" {
				break
			}
		}
	}, "a walk stops when its caller does")
}
