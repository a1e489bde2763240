package dataset

import (
	"image"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/models/oracle"
)

func read(t *testing.T, data []byte, wanted ...tag.Tag) Set {
	file, err := Open(data)
	require.NoError(t, err)
	object, err := file.Read(wanted)
	require.NoError(t, err)
	return object.Set
}

func TestNamesThatPydicomEncodesComeBackInUTF8(t *testing.T) {
	cases := []struct{ Set, Name string }{
		{"ISO_IR 100", "Buc^Jérôme"}, {"ISO_IR 101", "Wałęsa^Łucja"}, {"ISO_IR 109", "Ġużeppi^Ħili"}, {"ISO_IR 110", "Ķēniņš"},
		{"ISO_IR 144", "Иванов^Пётр"}, {"ISO_IR 127", "قباني^لنزار"}, {"ISO_IR 126", "Διονυσιος"}, {"ISO_IR 138", "שרון^דבורה"},
		{"ISO_IR 148", "Çavuşoğlu"}, {"ISO_IR 166", "นามสกุล"}, {"ISO_IR 13", "ﾔﾏﾀﾞ^ﾀﾛｳ"}, {"ISO_IR 192", "Wang^XiaoDong=王^小東"},
		// 本, 倍, 乗 and 昞 each hold the byte of a backslash.
		{`\ISO 2022 IR 87`, "Yamamoto^Tarou=山本^倍郎=やまもと^たろう"},
		{`ISO 2022 IR 13\ISO 2022 IR 87`, "ﾔﾏﾀﾞ^ﾀﾛｳ=山田^太郎=やまだ^たろう"},
		{`\ISO 2022 IR 87\ISO 2022 IR 159`, "Mori^Ogai=森^鷗外"},
		{`\ISO 2022 IR 149`, "Hong^Gildong=洪^吉洞=홍^길동"},
		{`\ISO 2022 IR 58`, "Zhang^XiaoDong=张^小东"},
		{"GB18030", "Wang=王^乗昞𠀀"}, {"GBK", "Wang=王^乗"},
		{`ISO 2022 IR 100\ISO 2022 IR 144\ISO 2022 IR 126`, "Jérôme^Иванов^Zoë=Διονυσιος"},
	}
	var files [][]byte
	oracle.Python(t, "testdata/encode.py", cases, &files)
	for i, c := range cases {
		set := read(t, files[i], tag.PatientName, tag.OtherPatientNames, tag.ContentSequence)
		assert.Equal(t, []string{c.Name, "Plain", c.Name}, set.Texts(tag.OtherPatientNames), c.Set)
		assert.Equal(t, c.Name, set.First(tag.ContentSequence).Text(tag.PatientName), c.Set)
		_, understood := set.Raw(tag.PatientName)
		assert.True(t, understood, c.Set)
	}
}

func TestAnOddCharacterSetIsNoFault(t *testing.T) {
	for _, c := range []struct {
		set, stored, want string
		understood        bool
	}{
		{"ISO IR 100", "J\xe9r\xf4me", "Jérôme", true},
		{"iso-ir-144", "\xb8\xd2", "Ив", true},
		{"ISO-8859-2", "\xa3", "Ł", true},
		{"ISO_IR 13", "\x95\x5c", "表", true},
		{`\ISO 2022 IR 149`, "\xc8\xab", "홍", true},
		{"", "\x1b$B;3K\\\x1b(B", "山本", true},
		{"", "Jérôme", "Jérôme", true},
		{"", "J\xe9r\xf4me", "Jérôme", false},
		{"ISO_IR 192", "J\xe9r\xf4me", "Jérôme", false},
		{`KLINGON\\\\\`, "J\xe9r\xf4me", "Jérôme", false},
		{`\ISO 2022 IR 87`, "A\x1b$B;", "A\x1b$B;", false},
	} {
		header := dicomwrite.Header{Other: map[tag.Tag]string{tag.SpecificCharacterSet: c.set, tag.PatientName: c.stored}}
		file, err := header.Radiograph(dicomwrite.Monochrome2, image.NewGray(image.Rect(0, 0, 3, 2)))
		require.NoError(t, err)
		set := read(t, file, tag.SpecificCharacterSet, tag.PatientName, tag.Columns)
		assert.Equal(t, []string{c.want}, set.Texts(tag.PatientName), c.set)
		_, understood := set.Raw(tag.PatientName)
		assert.Equal(t, c.understood, understood, c.set)
		assert.Equal(t, "3", set.Text(tag.Columns))
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("A\x1b$B;3\x1b$(Dl?\x1b(J\x1b$)C\xc8\xab^\x1b"), []byte(`ISO 2022 IR 13\ISO 2022 IR 87`))
	f.Fuzz(func(t *testing.T, value, characterSet []byte) {
		text, _ := decodeText(value, characterSet)
		require.True(t, utf8.ValidString(text))
	})
}
