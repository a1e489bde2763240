package dimse

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/dicomio/results"
)

func TestDCMTKSendsEachSyntaxAsItIs(t *testing.T) {
	server := start(t, Server{})
	pacstest.Run(t, "echoscu", "-aec", "SCORER", pacstest.Host, server.port)
	output, err := pacstest.Try(t, "echoscu", "-aec", "NOBODY", pacstest.Host, server.port)
	require.Error(t, err)
	require.Contains(t, output, "Called AE Title Not Recognized")

	for name, option := range map[string]string{"implicit": "-xi", "explicit": "-xe", "big-endian": "-xb", "deflated": "-xd", "rle": "-xr",
		"jpeg-baseline": "-xy", "jpeg-12": "-xx", "jpeg-lossless-16": "-xs", "jpeg-ls": "-xt", "jpeg-ls-near": "-xu",
		"jpeg2000": "-xv", "jpeg2000-lossy": "-xw"} {
		pacstest.Run(t, "storescu", "-aec", "SCORER", "-R", option, pacstest.Host, server.port, sample(name))
		sent, received := read(t, sample(name)), server.take()
		require.Equal(t, pacstest.Pictures(t, sent...), pacstest.Pictures(t, received...), name)
		require.Equal(t, object(t, sent[0]).Syntax, object(t, received[0]).Syntax, name)
		require.NotContains(t, pacstest.Run(t, "dcmdump", write(t, received[0])), "W: ", name)
	}
}

func TestPynetdicomInBothDirections(t *testing.T) {
	python, server := pacstest.Python(t), start(t, Server{})
	large := pacstest.Radiograph(t, 400, 1)
	paths := []string{sample("htj2k"), sample("jpeg-lossless-7"), sample("volume-rle"), write(t, large)}
	output := pacstest.Run(t, python, append([]string{"-B", "-W", "ignore", "testdata/peer.py", "send", server.port}, paths...)...)
	require.Equal(t, strings.Repeat("0\n", 1+len(paths)), output)
	require.Equal(t, pacstest.Pictures(t, read(t, paths...)...), pacstest.Pictures(t, server.take()...))

	port, folder := pacstest.FreePorts(t, 1)[0], t.TempDir()
	pacstest.Daemon(t, port, python, "-B", "testdata/peer.py", "receive", strconv.Itoa(port), folder)
	require.NoError(t, destination(pacstest.Address(port)).Send(t.Context(), large))
	require.Equal(t, object(t, large), object(t, readFolder(t, folder)[0]))
}

func storescp(t *testing.T, options ...string) (Destination, string) {
	port, folder := pacstest.FreePorts(t, 1)[0], t.TempDir()
	pacstest.Daemon(t, port, "storescp", append(options, "-od", folder, strconv.Itoa(port))...)
	return destination(pacstest.Address(port)), folder
}

func resultObjects(t *testing.T) [][]byte {
	picture := image.NewGray(image.Rect(0, 0, 301, 301))
	file, err := dicomwrite.Header{PatientName: "山田^太郎"}.Radiograph(dicomwrite.Monochrome2, picture)
	require.NoError(t, err)
	source, err := results.ReadSource(file)
	require.NoError(t, err)
	report, capture, err := results.Build(source, results.Input{
		Model:   results.Model{Name: "chest", Members: []string{"a"}, Precision: "fp32", BundleVersion: "1", BundleHash: "abcd", SoftwareVersion: "1"},
		Classes: []string{"Ödem"}, Frames: []results.Frame{{Box: picture.Rect, Scores: []float32{0.3}}}, PixelHash: "abcd", Time: time.Unix(1e9, 0),
	}, results.Picture{Gray: picture, Display: picture.Rect.Size()})
	require.NoError(t, err)
	return [][]byte{report.Content, capture.Content}
}

func TestDCMTKReceives(t *testing.T) {
	// Latin-1 text, also within a sequence, must keep its bytes.
	named := write(t, read(t, sample("explicit"))[0])
	pacstest.Run(t, "dcmodify", "-nb", "-i", "(0008,0005)=ISO_IR 100", "-i", "(0010,0010)=M\xfcller^J\xf6rg",
		"-i", "(0040,a730)[0].(0040,a730)[1].(0040,a160)=Gr\xf6\xdfe", "-i", "(0040,a730)[0].(0040,a161)=0.1", named)
	files := append(read(t, named), resultObjects(t)...)
	asImplicit := func(files [][]byte) (dataSets []string) {
		for _, file := range files {
			path := write(t, file)
			pacstest.Run(t, "dcmconv", "+ti", "-F", path, path+".bare")
			dataSets = append(dataSets, string(read(t, path+".bare")[0]))
		}
		return slices.Sorted(slices.Values(dataSets))
	}
	want := asImplicit(files)
	for option, syntax := range map[string]string{"+x=": uid.ExplicitVRLittleEndian, "+xi": uid.ImplicitVRLittleEndian} {
		receiver, folder := storescp(t, option, "+B", "-pdu", "4096")
		require.NoError(t, receiver.Send(t.Context(), files...))
		received := readFolder(t, folder)
		require.True(t, slices.Equal(want, asImplicit(received)), option)
		for _, file := range received {
			require.Equal(t, syntax, object(t, file).Syntax)
		}
	}
}

func TestDCMTKRefusals(t *testing.T) {
	file := pacstest.Radiograph(t, 8, 1)
	for _, option := range []string{"--refuse", "--abort-after"} {
		receiver, _ := storescp(t, option)
		err := receiver.Send(t.Context(), file)
		require.Error(t, err, option)
		require.NotErrorIs(t, err, ErrRefused, option)
	}
	receiver, folder := storescp(t)
	private := []byte(strings.ReplaceAll(string(file), radiography, "2.25.11111111111111111111"))
	require.ErrorIs(t, receiver.Send(t.Context(), private, file), ErrRefused)
	require.Len(t, readFolder(t, folder), 1)
}

func TestTLSWithDCMTK(t *testing.T) {
	lender := httptest.NewTLSServer(http.NotFoundHandler()) // of a certificate for the loopback address
	lender.Close()
	identity := lender.TLS.Certificates[0]
	secret, err := x509.MarshalPKCS8PrivateKey(identity.PrivateKey)
	require.NoError(t, err)
	key := write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}))
	certificate := write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: identity.Certificate[0]}))
	file := pacstest.Radiograph(t, 300, 1)

	server := startOn(t, Server{}, tls.NewListener(listen(t), &tls.Config{Certificates: []tls.Certificate{identity}}))
	pacstest.Run(t, "storescu", "+tla", "+cf", certificate, "-aec", "SCORER", pacstest.Host, server.port, write(t, file))
	require.Equal(t, pacstest.Pictures(t, file), pacstest.Pictures(t, server.take()...))

	receiver, folder := storescp(t, "+tls", key, certificate, "-ic")
	receiver.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	require.ErrorContains(t, receiver.Send(t.Context(), file), "unknown authority")
	receiver.TLS.RootCAs.AddCert(lender.Certificate())
	require.NoError(t, receiver.Send(t.Context(), file))
	require.Equal(t, pacstest.Pictures(t, file), pacstest.Pictures(t, readFolder(t, folder)...))
}

func TestOrthancInBothDirections(t *testing.T) {
	server := start(t, Server{})
	port, _ := strconv.Atoi(server.port)
	pacs := pacstest.StartOrthanc(t, pacstest.Config{Modalities: map[string]pacstest.Modality{"scorer": {AET: "SCORER", Port: port}}})
	archive := Destination{Address: pacs.Address, CalledAE: pacstest.OrthancAE, CallingAE: pacstest.CallerAE}
	files := [][]byte{pacstest.Radiograph(t, 300, 1), pacstest.Radiograph(t, 8, 2)}
	require.NoError(t, archive.Send(t.Context(), files...))

	pacs.Stop()
	err := archive.Send(t.Context(), files...)
	require.Error(t, err)
	require.NotErrorIs(t, err, ErrRefused)
	pacs.Start()
	require.ElementsMatch(t, pacstest.Pictures(t, files...), pacstest.Pictures(t, pacs.Files()...))
	archive.CallingAE = "STRANGER"
	require.ErrorContains(t, archive.Send(t.Context(), files...), "rejected")

	compressed := write(t, pacstest.Radiograph(t, 64, 3))
	pacstest.Run(t, "dcmcjpeg", compressed, compressed+".jpeg")
	files = append(files, read(t, compressed+".jpeg")...)
	pacs.Upload(files[2])
	pacs.SendCStore("scorer", pacs.Instances()...)
	received := server.take()
	require.ElementsMatch(t, pacstest.Pictures(t, files...), pacstest.Pictures(t, received...))
	require.True(t, slices.ContainsFunc(received, func(file []byte) bool { return object(t, file).Syntax == "1.2.840.10008.1.2.4.70" }))
}

// BenchmarkDCMTK receives 20 instances an association, in PDUs of 16 KB. The small ones show any wait for an acknowledgement.
func BenchmarkDCMTK(b *testing.B) {
	server := start(b, Server{Handle: func(_ context.Context, instance Instance) Status {
		_, _ = io.Copy(io.Discard, instance.File) // the server reports a broken association
		return Success
	}})
	for _, side := range []int{64, 2740} {
		file := pacstest.Radiograph(b, side, 1)
		path := write(b, file)
		b.Run(strconv.Itoa(side), func(b *testing.B) {
			b.SetBytes(20 * int64(len(file)))
			b.ReportAllocs()
			for b.Loop() {
				pacstest.Run(b, "storescu", "-aec", "SCORER", "-R", "--max-send-pdu", "16384", "--repeat", "20", pacstest.Host, server.port, path)
			}
		})
	}
}
