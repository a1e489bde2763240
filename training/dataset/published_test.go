package dataset

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/models/oracle"
)

const (
	pediCXRHeader = "image_id,rad_ID,No finding,Bronchitis,Brocho-pneumonia,Other disease,Bronchiolitis,Situs inversus,Pneumonia," +
		"Pleuro-pneumonia,Diagphramatic hernia,Tuberculosis,Congenital emphysema,CPAM,Hyaline membrane disease,Mediastinal tumor,Lung tumor\n"
	chestXray14Header = "Image Index,Finding Labels,Follow-up #,Patient ID,Patient Age,Patient Gender,View Position," +
		"OriginalImage[Width,Height],OriginalImagePixelSpacing[x,y]\n"
	cheXpertHeader = "Path,Sex,Age,Frontal/Lateral,AP/PA,No Finding,Enlarged Cardiomediastinum,Cardiomegaly,Lung Opacity,Lung Lesion,Edema," +
		"Consolidation,Pneumonia,Atelectasis,Pneumothorax,Pleural Effusion,Pleural Other,Fracture,Support Devices\n"
)

func pediCXRRow(id string, positive ...int) string {
	cells := slices.Repeat([]string{"0.0"}, 15)
	for _, column := range positive {
		cells[column] = "1.0"
	}
	return id + ",R3," + strings.Join(cells, ",") + "\n"
}

func cheXpertImage(split string, patient int, view string) string {
	return fmt.Sprintf("%s/patient%05d/study1/view1_%s.jpg", split, patient, view)
}

// cheXpertRow gives all 14 labels the same value.
func cheXpertRow(split string, patient int, view, value string) string {
	return "CheXpert-v1.0-small/" + cheXpertImage(split, patient, view) + ",Female,68," + strings.ToUpper(view[:1]) + view[1:] + ",AP" +
		strings.Repeat(","+value, 14) + "\n"
}

func namesOf(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

func patientsOf(sets ...Set) (patients []string) {
	for _, set := range sets {
		for _, sample := range set.Samples {
			patients = append(patients, sample.Patient)
		}
	}
	return patients
}

// positivesOf joins the classes of each sample with bars.
func positivesOf(set Set) (positives []string) {
	for _, sample := range set.Samples {
		var classes []string
		for class, present := range sample.Labels {
			if present {
				classes = append(classes, set.Classes[class])
			}
		}
		positives = append(positives, strings.Join(classes, "|"))
	}
	return positives
}

// whole opens a data set in all three ways, and checks that nothing of test is trained or pretrained on.
func whole(t *testing.T, path, layout string) (split Split, test Set, unlabeled []string) {
	split, err := OpenSplit(t.Context(), path, "", 0.2)
	require.NoError(t, err)
	require.Contains(t, split.Train.Layout, layout)
	if test = split.Test; len(test.Samples) == 0 {
		test, err = OpenPart(t.Context(), path, Test)
		require.NoError(t, err)
	}
	unlabeled, _, err = Unlabeled(path)
	require.NoError(t, err)
	require.ElementsMatch(t, slices.Concat(split.Train.Paths(), split.Validation.Paths()), unlabeled)
	for _, image := range test.Paths() {
		require.FileExists(t, image)
		require.NotContains(t, unlabeled, image)
	}
	all, err := OpenPart(t.Context(), path, All)
	require.NoError(t, err)
	require.ElementsMatch(t, slices.Concat(unlabeled, test.Paths()), all.Paths())
	return split, test, unlabeled
}

func TestPediCXR(t *testing.T) {
	files := map[string]string{"annotations_train.csv": "image_id,rad_ID,class_name\n", "image_labels_train.csv": pediCXRHeader, "image_labels_test.csv": pediCXRHeader}
	for column := range 15 {
		files["image_labels_train.csv"] += pediCXRRow(fmt.Sprint("a", column), column)
		files["image_labels_test.csv"] += pediCXRRow(fmt.Sprint("b", column), column)
		files[fmt.Sprintf("train/a%d.dicom", column)], files[fmt.Sprintf("test/b%d.dicom", column)] = "", ""
	}
	files["image_labels_test.csv"] += pediCXRRow("converted", 1, 3, 14)
	files["test/converted.png"] = ""
	_, test, unlabeled := whole(t, tree(t, files), "PediCXR")
	const other = "Other diseases"
	require.Equal(t, []string{"No finding", "Bronchitis", "Broncho-pneumonia", "Bronchiolitis", "Pneumonia", other}, test.Classes)
	require.Equal(t, slices.Concat(
		[]string{"No finding", "Bronchitis", "Broncho-pneumonia", other, "Bronchiolitis", other, "Pneumonia"},
		slices.Repeat([]string{other}, 8), []string{"Bronchitis|" + other},
	), positivesOf(test))
	require.Len(t, unlabeled, 15)
}

func TestChestXray14(t *testing.T) {
	for _, form := range []struct{ table, folder, end string }{
		{"Data_Entry_2017.csv", "images_00%d/images/", ",\n"}, {"Data_Entry_2017_v2020.csv", "images/%d/", "\n"},
	} {
		files := map[string]string{form.table: strings.Replace(chestXray14Header, "\n", form.end, 1), "BBox_List_2017.csv": "Image Index,Finding Label,Bbox [x,y,w,h]\n"}
		for image := range 16 {
			name, list := fmt.Sprintf("%08d_%03d.png", image/2, image%2), "train_val_list.txt"
			if image >= 12 {
				list = "test_list.txt"
			}
			findings := []string{"No Finding", "Hernia|Atelectasis", "Pleural_Thickening", "pleural thickening | Mass"}[image%4]
			files[form.table] += fmt.Sprintf("%s,%s,0,%d,57,M,PA,2682,2749,0.143,0.143%s", name, findings, image/2, form.end)
			files["images-masks/"+name] = ""
			files[list] += name + "\r\n"
			files[fmt.Sprintf(form.folder, 1+image%3)+name] = ""
		}
		if strings.Contains(form.table, "2020") {
			files["Data_Entry_2017.csv"] = chestXray14Header
		}
		dir := tree(t, files)
		for _, path := range []string{dir, filepath.Join(dir, form.table)} {
			_, test, _ := whole(t, path, "ChestX-ray14, train_val_list.txt")
			require.Equal(t, []string{"", "Atelectasis|Hernia", "Pleural_Thickening", "Mass|Pleural_Thickening"}, positivesOf(test))
			require.NotContains(t, test.Paths()[0], "masks")
			require.Equal(t, []string{"6", "6", "7", "7"}, patientsOf(test))
		}

		files["test_list.txt"] += "00000099_000.png\n"
		files[form.table] = strings.ReplaceAll(files[form.table], "Hernia", "Hernea")
		_, err := OpenPart(t.Context(), tree(t, files), Test)
		require.ErrorContains(t, err, "unknown labels (2): 00000099_000 of test_list.txt has no row")
		require.ErrorContains(t, err, `line 15 has "Hernea|Atelectasis"`)
		delete(files, "test_list.txt")
		_, err = OpenPart(t.Context(), tree(t, files), Test)
		require.ErrorContains(t, err, "test_list.txt: no such file")
	}
}

func TestCheXpert(t *testing.T) {
	const top = "download/renamed/"
	files := map[string]string{top + "train.csv": cheXpertHeader, top + "valid.csv": cheXpertHeader}
	for patient := range 20 {
		split := map[bool]string{false: "train", true: "valid"}[patient >= 16]
		for _, view := range []string{"frontal", "lateral"} {
			files[top+split+".csv"] += cheXpertRow(split, patient, view, []string{"1.0", "0.0", "-1.0", ""}[patient%4])
			files[top+cheXpertImage(split, patient, view)] = ""
		}
	}
	dir := tree(t, files)
	split, test, unlabeled := whole(t, dir, "CheXpert")
	require.Equal(t, []string{"Atelectasis|Cardiomegaly|Consolidation|Edema|Pleural Effusion", "", "Atelectasis|Edema", ""}, positivesOf(test))
	require.Equal(t, []string{"patient00016", "patient00017", "patient00018", "patient00019"}, patientsOf(test))
	require.Equal(t, slices.Repeat([]string{"view1_frontal.jpg"}, 16), namesOf(unlabeled))
	require.Equal(t, split.Train.Source, split.Validation.Source, "valid.csv selects nothing")
	_, err := OpenPart(t.Context(), dir, Validation)
	require.ErrorIs(t, err, ErrNoPart)
	_, took, err := Unlabeled(dir)
	require.NoError(t, err)
	require.Equal(t, "16 images of "+dir+"/"+top+"train.csv (CheXpert, frontal views only)", took)
}

func TestKermanyKeepsPatientsThatAreInBothSplitsAndSaysSo(t *testing.T) {
	for _, top := range []string{"CellData/OCT/", "OCT2017 /"} {
		files := map[string]string{"CellData/README.txt": ""}
		if top == "OCT2017 /" {
			files = map[string]string{"other/notes.txt": ""}
		}
		for _, class := range kermanyClasses {
			for patient := range 5 {
				files[fmt.Sprintf("%strain/%s/%[2]s-%d-1.jpeg", top, class, 100+patient)] = ""
				files[fmt.Sprintf("%stest/%s/%[2]s-%d-2.jpeg", top, class, 103+patient)] = ""
			}
		}
		split, test, unlabeled := whole(t, tree(t, files), "Kermany OCT")
		require.Len(t, unlabeled, 20)
		warning := []string{"patients in both the train and the test split, which flatters the test figures (2): 103, 104"}
		require.Equal(t, warning, split.Train.Warnings)
		require.Equal(t, warning, test.Warnings)
	}
}

func TestOCTDLHoldsOutAFifthByPatient(t *testing.T) {
	var tests [][]string
	for _, old := range []bool{false, true} {
		files := map[string]string{"OCTDL_labels.csv": "file_name,disease,subcategory,condition,patient_id,eye\n"}
		if old {
			files["OCTDL_labels.csv"] = ",file_name,disease,subcategory,condition,eye\n"
		}
		for image := range 140 {
			// Every tenth patient has two diseases.
			patient, class := image/2, octdlClasses[image/20]
			if image%20 == 1 {
				class = "AMD"
			}
			name := fmt.Sprintf("%s_%d_%d", strings.ToLower(class), patient, image%2)
			row := fmt.Sprintf("%s,%s,late,MNV,%d,0\n", name, class, patient)
			if old {
				row = fmt.Sprintf("%d,%s.jpg,%s,late,MNV,0\n", image, name, class)
			}
			files["OCTDL_labels.csv"] += row
			files["OCTDL/"+class+"/"+name+".jpg"] = ""
		}
		dir := tree(t, files)
		split, test, _ := whole(t, dir, "OCTDL")
		require.Equal(t, bundle.MultiClass, test.Task)
		require.Len(t, test.Samples, 28)
		require.Subset(t, positivesOf(test), octdlClasses)
		for _, patient := range patientsOf(test) {
			require.NotContains(t, patientsOf(split.Train, split.Validation), patient)
		}
		other, err := OpenSplit(t.Context(), dir, "", 0.4)
		require.NoError(t, err)
		require.Equal(t, test.Paths(), other.Test.Paths(), "the validation share does not move the test split")
		_, err = OpenPart(t.Context(), dir, Test)
		require.ErrorIs(t, err, ErrNoPart)
		tests = append(tests, namesOf(test.Paths()))
	}
	require.Equal(t, tests[0], tests[1])
}

func TestRealSetsHaveTheirPublishedCounts(t *testing.T) {
	for name, want := range map[string]struct {
		layout                                     string
		images, patients, testImages, testPatients int
		testPositives                              []int
		// validation pins the images that are held out.
		validation string
	}{
		"cxr_pediatric": {"table", 2673, 2051, 669, 513, []int{269, 400, 200, 200}, "17ca81fad53c"},
		"oct_kermany":   {"Kermany OCT", 686, 430, 170, 107, []int{41, 41, 46, 42}, "9c54ec5f42af"},
		"cxr_nih14":     {"ChestX-ray14", 1309, 747, 296, 188, []int{54, 27, 57, 56, 22, 24, 23, 25, 16, 6, 7, 3, 9, 0}, "ef170807fb47"},
	} {
		path := oracle.Shared(t, "data/"+name)
		split, err := OpenSplit(t.Context(), path, "", 0.2)
		require.NoError(t, err)
		test, err := OpenPart(t.Context(), path, Test)
		require.NoError(t, err)
		require.Empty(t, slices.Concat(split.Train.Warnings, test.Warnings))
		got := want
		patients := func(sets ...Set) int { return len(slices.Compact(slices.Sorted(slices.Values(patientsOf(sets...))))) }
		got.layout, got.images, got.patients = split.Train.Layout, len(split.Train.Samples)+len(split.Validation.Samples), patients(split.Train, split.Validation)
		got.testImages, got.testPatients, got.testPositives = len(test.Samples), patients(test), make([]int, len(test.Classes))
		for _, labels := range test.Labels() {
			for class, present := range labels {
				if present {
					got.testPositives[class]++
				}
			}
		}
		got.validation = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, namesOf(split.Validation.Paths()))))[:12]
		require.Equal(t, want, got, name)
	}
}
