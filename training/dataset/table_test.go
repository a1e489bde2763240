package dataset

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/currimae/currimae/models/bundle"
)

// openText reads a label file that has text, beside the other files.
func openText(t *testing.T, text string, others map[string]string) (Set, error) {
	files := map[string]string{"l.csv": text}
	for name, content := range others {
		files[name] = content
	}
	return OpenPart(t.Context(), filepath.Join(tree(t, files), "l.csv"), All)
}

func TestLabelFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "path,sick,ödem\na/1.png,1,0\na/é.png,0,1\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	require.NoError(t, err)
	for form, text := range map[string]string{
		"clean":              clean,
		"Windows":            "\ufeffpath,sick,ödem\r\na\\1.png,1,0\r\na\\é.png,0,1",
		"Windows-1252":       "path,sick,\xf6dem\na/1.png,1,0\na/\xe9.png,0,1\n",
		"old Mac":            strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16 with tabs":   utf16,
		"semicolons":         "sep=;\nPath;sick;ödem;;\na/1.png;1,0;0,0;;\n;;;;\na/é.png;FALSCH;WAHR;;\n",
		"exponents":          "path,sick,ödem\na/1.png,1.00E+00,0E-01\na/é.png,0.000e+00,1.000e+00\n",
		"title":              "File\nExported 2026, by ward\n\n" + clean,
		"empty columns":      ",,path,,sick,ödem\n,,a/1.png,,1,0\n,,a/é.png,,0,1\n",
		"pandas":             ",path,sick,ödem\n0,a/1.png,True,False\n1,./a/é.png,0.0,1.0\n",
		"quotes and spaces":  "sick, \"File Name\", ödem\n yes , \"a/1.png\", NO\n\n0,a/é.png\u00a0,1\n",
		"two files in a row": "\ufeffpath,sick,ödem\na/1.png,1,0\n\ufeffpath,sick,ödem\na/é.png,0,1\n",
	} {
		set, err := openText(t, text, map[string]string{"a/1.png": "", "a/é.png": ""})
		require.NoError(t, err, form)
		dir := filepath.Dir(set.Source)
		require.Equal(t, Set{
			Source: dir + "/l.csv", Layout: "table", Task: bundle.MultiLabel, Classes: []string{"sick", "ödem"},
			Samples: []Sample{{Path: dir + "/a/1.png", Labels: []bool{true, false}}, {Path: dir + "/a/é.png", Labels: []bool{false, true}}},
		}, set, form)
	}
}

func TestBadLabelFilesNameTheirFault(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                 "no header with a column named path",
		"name,a\nx,1\n":                    "no header with a column named path",
		"PK\x03\x04\x00\x00":               "save a workbook as CSV",
		"path,a\n":                         "no rows below the header",
		"path\nx\n":                        "labels beside the path",
		"path,a\nx,1\n\ny,-1\n":            `line 4 has "-1" under "a"`,
		"path,a,b\nx,1\ny,0,1\n":           `line 2 has "" under "b"`,
		"path,a\nx,1,0\n":                  "line 2 has 3 cells",
		"path,a\n,1\n":                     "line 2 has no path",
		"path,a,note\nx,1,\"odd\ny,0,\n":   "line 2 opens a quotation",
		"path,a\nx,1\n./x,0\n":             "different labels or patients (1): ./x on lines 2 and 3",
		"path,a,A\nx,1,0\n":                `"a" and "A" name the same class`,
		"path,label\nx,cnv\ny,CNV\n":       "name the same class",
		"path,label\nx,cnv\ny,ｃｎｖ.\n":      "name the same class",
		"path,label\nx,a|b\ny,a\n":         "exactly one class",
		"path,label\nx,1\ny,0\nz,-1\n":     `line 4 has "-1"`,
		"path,label,male\nx,cnv,1\n":       `line 2 has "cnv" under "label"`,
		"path,label\nx,1\ny,0\nz,NA\n":     `line 4 has "NA"`,
		"path,label\nx,1\ny,0\nz,unsure\n": `line 4 has "unsure"`,
		"path,,a\nx,1,0\ny,0,1\n":          "column 2 has no name",
		"x 1 0\ny 1\n":                     "line 2 ends in 1 integer labels, and line 1 in 2",
		"x 1 0\ny 1 2\n":                   `line 2 has "2"`,
		"x\ny\n":                           "line 1 has no labels",
	} {
		_, err := openText(t, text, nil)
		require.ErrorContains(t, err, cause, text)
	}
}

func TestAColumnOfClassNamesIsMulticlass(t *testing.T) {
	set, err := openText(t, "image,Patient ID,Label\nx,P1,dme\ny,p1,cnv\n", nil)
	require.NoError(t, err)
	require.Equal(t, bundle.MultiClass, set.Task)
	require.Equal(t, []string{"cnv", "dme"}, set.Classes)
	require.Equal(t, [][]bool{{false, true}, {true, false}}, set.Labels())
	require.Equal(t, []string{"p1", "p1"}, patientsOf(set))
}

func TestRemarksAndSpellingsOfAPatient(t *testing.T) {
	set, err := openText(t, "path;patient;Remarks;sick\na;007;\"two\nlines\";1\nb;7.0;;0\nc;7e+00;;0\nd;NaN;;1\ne;#REF!;;1\nf;#12;;1\ng;7,0;;1\n", nil)
	require.NoError(t, err)
	require.Equal(t, [][]string{{"sick"}, {"Remarks"}}, [][]string{set.Classes, set.Remarks})
	require.Equal(t, []string{"7", "7", "7", "", "", "#12", "7"}, patientsOf(set))
}

func TestPlainLists(t *testing.T) {
	images := map[string]string{"a b/scan 1": "", "c.png": ""}
	for _, text := range []string{"a b/scan 1 1 0\nc.png 0 1\n", "a b\\scan 1\t1\t0\r\n\r\nc.png\t0\t1\r\n", "\"a b/scan 1\",1.0,0.0\nc.png, 0, 1,\n"} {
		set, err := openText(t, text, images)
		require.NoError(t, err, text)
		require.Empty(t, set.Warnings)
		require.Equal(t, []any{"plain list", bundle.MultiLabel, []string{"0", "1"}}, []any{set.Layout, set.Task, set.Classes})
		require.Equal(t, []string{"scan 1", "c.png"}, namesOf(set.Paths()))
		require.Equal(t, [][]bool{{true, false}, {false, true}}, set.Labels())
	}

	images[classNamesFile] = "CNV\nDME\nNORMAL\n"
	set, err := openText(t, "a b/scan 1 2\nc.png 0\n", images)
	require.NoError(t, err)
	require.Equal(t, []any{bundle.MultiClass, []string{"CNV", "DME", "NORMAL"}}, []any{set.Task, set.Classes})
	require.Equal(t, [][]bool{{false, false, true}, {true, false, false}}, set.Labels())
	_, err = openText(t, "c.png 3\n", images)
	require.ErrorContains(t, err, "from 0 to 2")
	_, err = openText(t, "c.png 0 1\n", images)
	require.ErrorContains(t, err, "each line has 2 labels, and classes.txt names 3")
}

func TestListedNeedsNeitherLabelsNorImages(t *testing.T) {
	for _, text := range []string{"a.png\nb.png\na.png\n", "a.png 1 0\nb.png 0 -1\na.png 0 0\n", "note;File\n;a.png\nx;b.png\n;a.png\n"} {
		dir := tree(t, map[string]string{"l.txt": text})
		paths, err := Listed(dir + "/l.txt")
		require.NoError(t, err, text)
		require.Equal(t, []string{dir + "/a.png", dir + "/b.png", dir + "/a.png"}, paths, text)
	}
}

func FuzzLabelFile(f *testing.F) {
	for _, seed := range []string{
		"title\npath;patient;a;b\n\"x\";1;1,0;no\n", "file,label\nx,a\ny,b", "x y 1 0\nz 0 1\n", "x 3\n",
		pediCXRHeader + pediCXRRow("a", 2), chestXray14Header + "1_0.png,Mass|Edema,0,1\n",
		cheXpertHeader + cheXpertRow("train", 1, "frontal", "-1.0"), "file_name,disease,subcategory\namd_1_1,AMD,late\n",
	} {
		f.Add([]byte(seed))
	}
	file := filepath.Join(f.TempDir(), "l.csv")
	f.Fuzz(func(t *testing.T, data []byte) {
		table, err := parseTable(asText(data), file)
		if err != nil {
			return
		}
		found := findings{}
		set, err := table.set(found)
		if err != nil || found[unknownLabel].count > 0 {
			return
		}
		_, err = set.As(set.Task, set.Classes)
		require.NoError(t, err)
		for _, sample := range set.Samples {
			require.Len(t, sample.Labels, len(set.Classes))
			require.NotEmpty(t, sample.Path)
		}
	})
}
