package dataset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const publishedBoxes = "Image Index,Finding Label,Bbox [x,y,w,h],,,\n" +
	"00000001_000.png,Infiltrate,128,256,64.5,512\n00000001_000.png,Mass,0,0,1024,1024,,,\n00000002_000.png,Nodule,1,2,3,4\n"

func boxesOf(t *testing.T, text string) (Boxes, error) {
	path := filepath.Join(t.TempDir(), "BBox_List_2017.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadBoxes(path, []string{"mass", "Infiltration"})
}

func TestBoxesAsPublishedAndAsResaved(t *testing.T) {
	for _, text := range []string{
		publishedBoxes,
		"\ufeff" + strings.NewReplacer(",", ";", "64.5", "64,5", "\n", "\r\n").Replace(publishedBoxes),
		strings.Replace(publishedBoxes, "Bbox [x,y,w,h],,,", "x,y,w,h", 1),
	} {
		boxes, err := boxesOf(t, text)
		require.NoError(t, err)
		require.Equal(t, []Box{{1, 0.125, 0.25, 192.5 / 1024, 0.75}, {0, 0, 0, 1, 1}}, boxes.Of("images/00000001_000.jpg"))
		require.Empty(t, boxes.Of("00000002_000.png"))
	}
}

func TestBadBoxesNameTheirCause(t *testing.T) {
	for _, c := range [][3]string{
		{"Bbox [x,y,w,h]", "x1,y1,x2,y2", "the header must be"},
		{"Finding Label", "Label", "the header must be"},
		{"64.5", "NaN", `line 2 has "NaN" for w`},
		{"64.5", "0", `line 2 has "0" for w`},
		{",512", "", `line 2 has "" for h`},
		{"128", "2500", `line 2 has "2500" for x`},
		{"000.png,", "000.png,Other ", "no box of any"},
	} {
		_, err := boxesOf(t, strings.ReplaceAll(publishedBoxes, c[0], c[1]))
		require.ErrorContains(t, err, c[2])
	}
}
