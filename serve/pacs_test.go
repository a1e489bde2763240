package serve_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/serve/spool"
)

func byCStore(pacs *pacstest.Orthanc) string {
	return "dicom://" + pacstest.OrthancAE + "@" + pacs.Address
}

func TestOrthancGetsBothResultsByEachProtocolInEachDirection(t *testing.T) {
	// These rules forward everything, our own results too.
	for in, forward := range map[string]string{"c-store": "/modalities/scorer/store", "stow-rs": "/dicom-web/servers/scorer/stow"} {
		for _, out := range []string{"c-store", "stow-rs"} {
			t.Run(in+" in, "+out+" out", func(t *testing.T) {
				t.Parallel()
				server := bind(t)
				pacs := pacstest.StartOrthanc(t, pacstest.Config{
					Modalities: map[string]pacstest.Modality{"scorer": {AET: gateway.DefaultAETitle, Port: server.ports.DICOM.Addr().(*net.TCPAddr).Port}},
					WebServers: map[string]pacstest.WebServer{"scorer": {URL: server.url + "/dicom-web/"}},
					Lua:        `function OnStoredInstance(id) RestApiPost('` + forward + `', '{"Resources":["' .. id .. '"],"Synchronous":false}') end`,
				})
				server.run(withGateway(t, map[string]string{"c-store": byCStore(pacs), "stow-rs": pacs.WebURL}[out]))
				const name = "Müller^Jürgen=山田^太郎"
				file := instance(t, 1, dicomwrite.Header{PatientName: name}, 1)
				pacs.Upload(file)
				server.awaitMetric(`gateway_received_total{outcome="own_result",protocol="` + in + `"} 2`)
				awaitEmptySpool(t, server.spool)

				found := stored(t, pacs)
				require.Len(t, pacs.Instances(), 3)
				for _, modality := range []string{"SR", "OT"} {
					require.Len(t, found[[2]string{studyOf(1), modality}], 1)
					assert.Contains(t, found[[2]string{studyOf(1), modality}][0], name)
				}
				_, direct := server.call(http.MethodPost, predict, file)
				report := found[[2]string{studyOf(1), "SR"}][0]
				assert.Equal(t, numbers(t, direct, "viral|bacterial|other")[:3], numbers(t, report, "NumericValue"))
				assert.NotContains(t, report, `"121071"`, "a finding needs a threshold that somebody chose")
				assert.Contains(t, server.metrics(), `gateway_answered_total{model="ge2",outcome="scored"} 1`+"\n")
			})
		}
	}
}

func TestOtherSendersAndDuplicates(t *testing.T) {
	pacs := pacstest.StartOrthanc(t, pacstest.Config{})
	server := bind(t).run(withGateway(t, byCStore(pacs)))
	file := instance(t, 1, dicomwrite.Header{}, 1)
	path := save(t, "chest.dcm", file)
	pacstest.Run(t, "echoscu", "-aec", gateway.DefaultAETitle, pacstest.Host, server.dicomPort())
	for _, syntax := range []string{"-xi", "-xb"} {
		pacstest.Run(t, "storescu", syntax, "-aec", gateway.DefaultAETitle, pacstest.Host, server.dicomPort(), path)
		awaitEmptySpool(t, server.spool)
	}
	pacstest.Run(t, pacstest.Python(t), "-m", "pynetdicom", "storescu", "-aec", gateway.DefaultAETitle, pacstest.Host, server.dicomPort(), path)
	server.store(file)
	server.awaitMetric(`gateway_answered_total{model="ge2",outcome="scored"} 4`)
	awaitEmptySpool(t, server.spool)
	assert.Len(t, pacs.Instances(), 2, "one report and one capture")

	said, err := pacstest.Try(t, "echoscu", "-aec", "OTHER", pacstest.Host, server.dicomPort())
	assert.Error(t, err)
	assert.Contains(t, said, "Called AE Title Not Recognized")
}

func TestRoutesAndWhatIsNotScored(t *testing.T) {
	pacs := pacstest.StartOrthanc(t, pacstest.Config{})
	chest := servetest.Spec{PixelCheck: true, Edit: func(m *bundle.Manifest) { m.Accept.BodyParts = []string{"CHEST"} }}
	eye := servetest.Spec{PixelCheck: true, Seed: 1}
	config := withGateway(t, pacs.WebURL)
	config.Engine.Bundles = []engine.Source{{Name: "chest", Dir: chest.Write(t).Bundles[0].Dir}, {Name: "eye", Dir: eye.Write(t).Bundles[0].Dir}}
	config.Gateway.Routes = []gateway.Route{
		{Modality: []string{"cr", "DX"}, Model: "chest.default", Thresholds: map[string]*float32{"viral": new(float32(0.001))},
			Codes: map[string]results.Code{"viral": {Scheme: "SCT", Value: "75570004", Meaning: "Viral pneumonia"}}},
		{Modality: []string{"OPT"}, Model: "eye.soup", Attention: true},
		{CalledAE: "EYES", Model: "eye.ge3"},
	}
	server := bind(t).run(config)
	whole := instance(t, 8, dicomwrite.Header{}, 1)
	server.store(
		instance(t, 1, dicomwrite.Header{}, 1),
		instance(t, 2, dicomwrite.Header{Modality: "OPT"}, 2),
		instance(t, 3, dicomwrite.Header{Modality: "OPT"}, 1, servetest.Black, 3, 4),
		instance(t, 4, dicomwrite.Header{BodyPart: "KNEE"}, 1),
		instance(t, 5, dicomwrite.Header{}, servetest.Black),
		instance(t, 6, dicomwrite.Header{Modality: "CT"}, 1),
		whole[:len(whole)-10],
	)
	pacstest.Run(t, "storescu", "-aec", "EYES", pacstest.Host, server.dicomPort(), save(t, "7.dcm", instance(t, 7, dicomwrite.Header{}, 7)))
	awaitEmptySpool(t, server.spool)

	found := stored(t, pacs)
	require.Len(t, found, 2*8)
	report := func(study int) string { return found[[2]string{studyOf(study), "SR"}][0] }
	assert.InDeltaSlice(t, chest.Expected("ge2", 1), numbers(t, report(1), "NumericValue"), 1e-5)
	assert.InDeltaSlice(t, eye.Expected("soup", 2), numbers(t, report(2), "NumericValue"), 1e-5)
	assert.InDeltaSlice(t, eye.Expected("ge3", 7), numbers(t, report(7), "NumericValue"), 1e-5)
	assert.Equal(t, 1, strings.Count(report(1), `"121071"`), "one finding")
	assert.Contains(t, report(1), "75570004")
	highest := max(eye.Expected("soup", 1)[0], eye.Expected("soup", 3)[0], eye.Expected("soup", 4)[0])
	assert.InDelta(t, highest, numbers(t, report(3), "NumericValue")[0], 1e-5)
	for study, outcome := range map[int]string{4: "declined_body_part", 5: "declined_pixels", 6: "no_route", 8: "truncated"} {
		assert.Contains(t, report(study), "NOT SCORED")
		assert.Empty(t, numbers(t, report(study), "NumericValue"))
		assert.Contains(t, server.metrics(), `outcome="`+outcome+`"} 1`)
	}
}

func TestOnlyAChosenThresholdMakesAFinding(t *testing.T) {
	pacs := pacstest.StartOrthanc(t, pacstest.Config{})
	config := withGateway(t, pacs.WebURL)
	config.Engine = servetest.Spec{PixelCheck: true, Classes: []string{"exported", "edited", "tuned", "routed"}, Edit: func(m *bundle.Manifest) {
		m.Thresholds = map[string]float32{"exported": 0.5, "edited": 0.25, "tuned": 0.5, "routed": 0.5}
		m.Models[0].Thresholds = map[string]float32{"tuned": 0.5}
	}}.Write(t)
	config.Gateway.Routes = []gateway.Route{{Model: "soup", Thresholds: map[string]*float32{"routed": new(float32(0.5))}}}
	server := bind(t).run(config)
	server.store(instance(t, 1, dicomwrite.Header{}, 1))
	awaitEmptySpool(t, server.spool)
	report := stored(t, pacs)[[2]string{studyOf(1), "SR"}][0]
	assert.Equal(t, []string{"no threshold set;", "threshold 0.25;", "threshold 0.5;", "threshold 0.5;"},
		regexp.MustCompile(`(no )?threshold \S+;`).FindAllString(report, -1))
}

func TestADeadDestinationHoldsUpNoOtherAndIsParked(t *testing.T) {
	live, dead := pacstest.StartOrthanc(t, pacstest.Config{}), pacstest.StartOrthanc(t, pacstest.Config{})
	dead.Stop()
	config := withGateway(t, byCStore(dead), live.WebURL)
	server := bind(t).run(config)
	server.store(instance(t, 1, dicomwrite.Header{}, 1), instance(t, 2, dicomwrite.Header{}, 2))
	server.awaitMetric(`gateway_deliveries_total{destination="results-2",outcome="delivered"} 2`)
	assert.Contains(t, server.stop(), `"due":2`)

	config.Gateway.RetryFor = 1
	server = bind(t).run(config)
	server.awaitMetric(`spool_items{state="parked"} 2`)
	var listing bytes.Buffer
	require.NoError(t, gateway.ListSpool(&listing, server.spool, true))
	assert.Regexp(t, `parked +results +`+studyOf(2)+` .*refused`, listing.String())

	dead.Start()
	_, err := spool.Resend(server.spool, nil, "")
	require.NoError(t, err)
	awaitEmptySpool(t, server.spool)
	assert.Len(t, dead.Instances(), 4)
	assert.ElementsMatch(t, live.Instances(), dead.Instances())
}

// nowhere is a destination that refuses connections.
func nowhere(t *testing.T) string {
	return "dicom://PACS@" + pacstest.Address(pacstest.FreePorts(t, 1)[0])
}

func TestSendersLearnWhatWasNotStored(t *testing.T) {
	config := withGateway(t, nowhere(t))
	config.MaxBody = 1 << 20
	server, file := bind(t).run(config), instance(t, 1, dicomwrite.Header{}, 1)
	outcome := func(status int, reply string) string {
		return fmt.Sprint(status, numbers(t, strings.ReplaceAll(reply, `{"Value":[`, ""), "00081197"))
	}
	assert.Equal(t, "200 []", outcome(server.storeRaw("/"+studyOf(1), file)))
	assert.Equal(t, "202 [49152]", outcome(server.storeRaw("", servetest.Picture(1).PNG(t), file)))
	assert.Equal(t, "409 [272]", outcome(server.storeRaw("/"+studyOf(2), file)))
	assert.Equal(t, "202 [49153]", outcome(server.storeRaw("", append(file, make([]byte, 1<<20)...), file)))
	long := instance(t, 1, dicomwrite.Header{Other: map[tag.Tag]string{tag.StrainAdditionalInformation: strings.Repeat("long", 20_000)}}, 1)
	assert.Equal(t, "200 []", outcome(server.storeRaw("/"+studyOf(1), long)), "UIDs far into the file")
	assert.Equal(t, "400 []", outcome(server.storeRaw("")))
	assert.Equal(t, "415 []", outcome(server.call(http.MethodPost, "/dicom-web/studies", file)))
	cut := append([]byte("--b\r\n\r\n"), file...)
	assert.Equal(t, "400 []", outcome(server.call(http.MethodPost, "/dicom-web/studies", cut, "Content-Type", "multipart/related; boundary=b")))
	server.awaitMetric(`gateway_received_total{outcome="stored",protocol="stow-rs"} 4`)
	server.stop()

	config.Gateway.SpoolSize = spool.ResultRoom
	server = bind(t).run(config)
	assert.Equal(t, "503 [42752]", outcome(server.storeRaw("", file)))
	said, _ := pacstest.Try(t, "storescu", "-v", "-aec", gateway.DefaultAETitle, pacstest.Host, server.dicomPort(), save(t, "1.dcm", file))
	assert.Contains(t, said, "OutOfResources")
}

func TestNoPatientDataReachesLogsOrMetrics(t *testing.T) {
	const name, id, uid = "Plantedname^Jane", "PLANTEDID", "77665544"
	pacs := pacstest.StartOrthanc(t, pacstest.Config{})
	config := withGateway(t, pacs.WebURL, byCStore(pacs), pacs.URL+"/wrong", nowhere(t))
	server := bind(t).run(config)
	header := dicomwrite.Header{PatientName: name, PatientID: id}
	good := instance(t, 1, header, 1)
	odd := header
	odd.Modality, odd.SOPClass, odd.BodyPart, odd.View = id, studyOf(9), id, id
	files := [][]byte{
		good, good[:len(good)-10], good[:400], instance(t, 2, header, servetest.Black), instance(t, 3, odd, 1), []byte(name),
		bytes.Replace(good, []byte("MONOCHROME1"), []byte(id+"  "), 1), bytes.Replace(good, []byte("1.2.840.10008.1.2.1"), []byte("2.25."+uid+".1.2.1"), 1),
	}
	for _, file := range files {
		server.storeRaw("", file)
		server.storeRaw("/"+studyOf(1)+"?PatientID="+id, file)
		server.call(http.MethodPost, predict+"?name="+id, file, "X-Request-Id", id, "User-Agent", name)
		form := "--b\r\nContent-Disposition: form-data; name=file; filename=" + id + ".dcm\r\n\r\n" + string(file) + "\r\n--b--"
		server.call(http.MethodPost, predict, []byte(form), "Content-Type", "multipart/form-data; boundary=b")
		for _, called := range []string{gateway.DefaultAETitle, id} {
			_, _ = pacstest.Try(t, "storescu", "-aet", id, "-aec", called, pacstest.Host, server.dicomPort(), save(t, id+".dcm", file))
		}
	}
	for _, path := range []string{"/" + id, "/page/" + id, "/v1/models/" + id + "/predict", "/v2/repository/models/" + id + "/load", "/v2/models/ge2/versions/" + uid + "/infer"} {
		server.call(http.MethodPost, path, nil)
		server.call(http.MethodPost, path, nil, "Origin", "http://"+id+".example")
	}
	server.awaitMetric(`spool_items{state="received"} 0`)
	said := server.metrics() + server.stop()
	for _, event := range []string{`"msg":"delivered"`, `"msg":"refused an instance"`, `"msg":"delivery failed`, "declined_pixels", "forbidden", `"request":"`} {
		assert.Contains(t, said, event)
	}
	assert.NotRegexp(t, `(?i)planted|25\.`+uid+`|/`+uid, said)
}
