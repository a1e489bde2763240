package stow

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dimse"
)

func replyOf(statuses ...dimse.Status) *Reply {
	var reply Reply
	for i, status := range statuses {
		reply.Add("1.2", "2.25."+string(rune('1'+i)), status)
	}
	return &reply
}

func encoded(accept string, statuses ...dimse.Status) string {
	_, body := replyOf(statuses...).Encode(accept)
	return string(body)
}

func TestStatusCode(t *testing.T) {
	for want, statuses := range map[int][]dimse.Status{400: {}, 200: {dimse.Success}, 202: {dimse.Success, dimse.OutOfResources},
		409: {dimse.CannotUnderstand}, 503: {dimse.OutOfResources, dimse.CannotUnderstand}} {
		require.Equal(t, want, replyOf(statuses...).StatusCode())
	}
}

func TestEncoding(t *testing.T) {
	reply := replyOf(dimse.Success, dimse.OutOfResources)
	reply.Add("", "", dimse.CannotUnderstand)
	_, body := reply.Encode("")
	require.JSONEq(t, `{"00081190":{"vr":"UR"},
		"00081198":{"vr":"SQ","Value":[{"00081150":{"vr":"UI","Value":["1.2"]},"00081155":{"vr":"UI","Value":["2.25.2"]},"00081197":{"vr":"US","Value":[42752]}}]},
		"00081199":{"vr":"SQ","Value":[{"00081150":{"vr":"UI","Value":["1.2"]},"00081155":{"vr":"UI","Value":["2.25.1"]},"00081190":{"vr":"UR"}}]},
		"0008119A":{"vr":"SQ","Value":[{"00081197":{"vr":"US","Value":[49152]}}]}}`, string(body))
	_, body = reply.Encode(xmlType)
	require.Contains(t, string(body), `<DicomAttribute tag="0008119A" vr="SQ"><Item number="1"><DicomAttribute tag="00081197" vr="US">`+
		`<Value number="1">49152</Value></DicomAttribute></Item></DicomAttribute></NativeDicomModel>`)
	for accept, want := range map[string]string{"*/*": jsonType, xmlType + ", */*": xmlType, xmlType + ";q=0.5, " + jsonType: jsonType,
		jsonType + ";q=0.1," + xmlType: xmlType, xmlType + ";q=0": jsonType} {
		contentType, _ := reply.Encode(accept)
		require.Equal(t, want, contentType, accept)
	}
}

func TestJudge(t *testing.T) {
	const ok = dimse.Success
	const unnamed = `{"0008119A":{"vr":"SQ","Value":[{"00081197":{"vr":"US","Value":[%d]}}]}}`
	for i, c := range []struct {
		code       int
		body, want string
	}{
		{200, encoded(jsonType, ok, ok), "stored"},
		{200, "[" + encoded(jsonType, ok, ok) + "]", "stored"},
		{200, encoded(xmlType, ok, ok), "stored"},
		{202, encoded(xmlType, ok, dimse.Duplicate), "stored"},
		{409, encoded(jsonType, 45070, 45070), "stored"},
		{409, encoded(jsonType, 45070, 45071), "later"},
		{409, fmt.Sprintf(unnamed, dimse.OutOfResources), "later"},
		{409, fmt.Sprintf(unnamed, dimse.Duplicate), "never"},
		{409, fmt.Sprintf(unnamed, dimse.CannotUnderstand), "never"},
		{200, encoded(jsonType, ok), "later"},
		{200, "<html><body>Sign in</body></html>", "later"},
		{200, "", "later"},
		{200, "{}", "later"},
		{202, encoded(jsonType, ok, dimse.OutOfResources), "later"},
		{202, encoded(jsonType, ok, 0xb000), "later"},
		{409, encoded(xmlType, dimse.CannotUnderstand, dimse.OutOfResources), "later"},
		{500, encoded(jsonType, ok, ok), "later"},
		{401, "", "later"},
		{404, "", "later"},
		{202, encoded(jsonType, ok, dimse.ClassUnsupported), "never"},
		{409, "", "never"},
		{415, "PLANTED", "never"},
	} {
		err := judge(c.code, []byte(c.body), []string{"2.25.1", "2.25.2"})
		require.Equal(t, c.want == "stored", err == nil, i)
		require.Equal(t, c.want == "never", errors.Is(err, dimse.ErrRefused), i)
		if err != nil {
			require.NotRegexp(t, `PLANTED|Sign|2\.25`, err.Error())
		}
	}
}

func FuzzJudge(f *testing.F) {
	f.Add(encoded(jsonType, dimse.Success, dimse.OutOfResources))
	f.Add(encoded(xmlType, dimse.Success, dimse.OutOfResources))
	f.Fuzz(func(t *testing.T, body string) {
		err := judge(http.StatusOK, []byte(body), []string{"2.25.2", "2.25.93172804561820374659102837465"})
		require.Error(t, err, "an instance that the reply cannot know of was confirmed")
		require.Regexp(t, `^the [A-Za-z0-9 ,:]+$`, err.Error())
	})
}
