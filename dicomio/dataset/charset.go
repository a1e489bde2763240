package dataset

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	textencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const escape = 0x1b

// repertoire is a character set of PS3.3 C.12.1.1.2 that uses the bytes from 0x80 on.
type repertoire struct {
	encoding textencoding.Encoding
	// designation is the escape sequence that switches to it, and names are its spellings after bareName.
	designation string
	names       []string
}

var repertoires = []repertoire{
	{charmap.Windows1252, "-A", []string{"100", "88591", "LATIN1"}},
	{charmap.ISO8859_2, "-B", []string{"101", "88592"}},
	{charmap.ISO8859_3, "-C", []string{"109", "88593"}},
	{charmap.ISO8859_4, "-D", []string{"110", "88594"}},
	{charmap.ISO8859_5, "-L", []string{"144", "88595"}},
	{charmap.ISO8859_6, "-G", []string{"127", "88596"}},
	{charmap.ISO8859_7, "-F", []string{"126", "88597"}},
	{charmap.ISO8859_8, "-H", []string{"138", "88598"}},
	{charmap.ISO8859_9, "-M", []string{"148", "88599"}},
	{charmap.ISO8859_15, "-b", []string{"203", "885915"}},
	{charmap.Windows874, "-T", []string{"166", "TIS620"}},
	{japanese.ShiftJIS, ")I", []string{"13", "SHIFTJIS"}},
	{korean.EUCKR, "$)C", []string{"149", "EUCKR"}},
	{simplifiedchinese.GB18030, "$)A", []string{"58", "GB18030", "GBK", "GB2312"}},
	{unicode.UTF8, "%G", []string{"192", "UTF8"}},
}

// bareName drops the parts of a character set's name that writers get wrong.
var bareName = strings.NewReplacer("ISO", "", "2022", "", "IR", "", "_", "", "-", "", " ", "", "\x00", "")

// declaredEncoding returns the first repertoire that a Specific Character Set names, or nil.
func declaredEncoding(characterSet []byte) textencoding.Encoding {
	for term := range strings.SplitSeq(bareName.Replace(strings.ToUpper(string(characterSet))), `\`) {
		for _, r := range repertoires {
			if slices.Contains(r.names, term) {
				return r.encoding
			}
		}
	}
	return nil
}

// decodeText returns value in UTF-8. If the character set does not explain it and it is
// not UTF-8 already, it is taken for Latin-1, and is not understood.
func decodeText(value, characterSet []byte) (text string, understood bool) {
	if !slices.ContainsFunc(value, func(b byte) bool { return b >= utf8.RuneSelf || b == escape }) {
		return string(value), true
	}
	if declared := declaredEncoding(characterSet); bytes.IndexByte(value, escape) >= 0 {
		text, understood = decodeISO2022(value, declared)
	} else {
		text, understood = decodeRun(value, declared)
	}
	if understood {
		return text, true
	}
	if utf8.Valid(value) {
		return string(value), bytes.IndexByte(value, escape) < 0
	}
	text, _ = decodeRun(value, charmap.ISO8859_1)
	return text, false
}

func decodeRun(run []byte, e textencoding.Encoding) (string, bool) {
	if e == nil {
		return "", false
	}
	text, err := e.NewDecoder().Bytes(run)
	return string(text), err == nil && !bytes.ContainsRune(text, utf8.RuneError)
}

// decodeISO2022 follows the escape sequences of PS3.5 6.1.2.5, which choose one set for the
// bytes below 0x80 and another for those above.
func decodeISO2022(value []byte, initial textencoding.Encoding) (string, bool) {
	var text strings.Builder
	lower, upper := "(B", initial
	for len(value) > 0 {
		part, ok, n := "", true, 1
		switch first := value[0]; {
		case first == escape:
			n += slices.IndexFunc(value[1:], func(b byte) bool { return b >= '0' }) + 1
			sequence := string(value[1:n])
			if i := slices.IndexFunc(repertoires, func(r repertoire) bool { return r.designation == sequence }); i >= 0 {
				upper = repertoires[i].encoding
			} else {
				lower, ok = sequence, slices.Contains([]string{"(B", "(J", "(I", "$@", "$B", "$(D"}, sequence)
			}
		case first >= utf8.RuneSelf:
			for n < len(value) && value[n] >= utf8.RuneSelf {
				n++
			}
			part, ok = decodeRun(value[:n], upper)
		case first > ' ' && lower == "(I":
			part, ok = decodeRun([]byte{first | 0x80}, japanese.ShiftJIS)
		case first > ' ' && lower[0] == '$':
			if n = 2; len(value) < n {
				return "", false
			}
			// EUC-JP holds both sets of kanji, with the high bits set and a prefix for JIS X 0212.
			character := []byte{0x8f, first | 0x80, value[1] | 0x80}
			if lower != "$(D" {
				character = character[1:]
			}
			part, ok = decodeRun(character, japanese.EUCJP)
		default:
			if part = string(value[:1]); initial != nil && strings.ContainsAny(part, "\\^=\r\n\t\f") {
				upper = initial
			}
		}
		if !ok {
			return "", false
		}
		text.WriteString(part)
		value = value[n:]
	}
	return text.String(), true
}
