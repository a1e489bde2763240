package stow

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/dicomio/pacstest"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/dicom-web/"
}

func TestOrthancInBothDirections(t *testing.T) {
	received := make(chan []byte, 4)
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/dicom-web/studies", r.URL.Path)
		assert.Equal(t, "Bearer token", r.Header.Get("Authorization"))
		parts, err := Open(r.Body, r.Header.Get("Content-Type"), 2)
		if !assert.NoError(t, err) {
			return
		}
		files, err := readAll(parts)
		assert.NoError(t, err)
		var reply Reply
		for _, file := range files {
			object, err := dimse.ReadObject([]byte(file))
			assert.NoError(t, err)
			reply.Add(object.SOPClass, object.SOPInstance, dimse.Success)
			received <- []byte(file)
		}
		contentType, body := reply.Encode(r.Header.Get("Accept"))
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(reply.StatusCode())
		_, _ = w.Write(body)
	})
	files := [][]byte{pacstest.Radiograph(t, 300, 1), pacstest.Radiograph(t, 8, 2)}
	require.NoError(t, Destination{URL: base, Authorization: "Bearer token"}.Send(t.Context(), files...))
	require.Equal(t, files, [][]byte{<-received, <-received})

	pacs := pacstest.StartOrthanc(t, pacstest.Config{
		WebServers: map[string]pacstest.WebServer{"scorer": {URL: base, Headers: map[string]string{"Authorization": "Bearer token"}}}})
	archive := Destination{URL: pacs.WebURL}
	require.NoError(t, archive.Send(t.Context(), files...))
	archive.Client = &http.Client{Transport: askForXML{}}
	require.NoError(t, archive.Send(t.Context(), files...), "sent twice")
	require.ElementsMatch(t, files, pacs.Files())
	require.Error(t, archive.Send(t.Context(), files[0][:len(files[0])/2]))

	pacs.SendSTOW("scorer", pacs.Instances()...)
	require.ElementsMatch(t, files, [][]byte{<-received, <-received})
}

type askForXML struct{}

func (askForXML) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Accept", xmlType)
	return http.DefaultTransport.RoundTrip(request)
}

func TestRepliesThatConfirmNothing(t *testing.T) {
	file := pacstest.Radiograph(t, 8, 1)
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	redirect := serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)
	require.ErrorContains(t, Destination{URL: redirect}.Send(t.Context(), file), "307")

	empty := serve(t, func(http.ResponseWriter, *http.Request) {})
	require.ErrorContains(t, Destination{URL: empty}.Send(t.Context(), file), "does not confirm")
	require.NoError(t, Destination{URL: empty, TrustEmptyReply: true}.Send(t.Context(), file))
	require.ErrorIs(t, Destination{URL: empty}.Send(t.Context(), []byte("no DICOM")), dimse.ErrRefused)

	garbled := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
			_, _ = io.WriteString(conn, "PLANTED\r\n\r\n")
			conn.Close()
		}
	})
	require.EqualError(t, Destination{URL: garbled}.Send(t.Context(), file), "the peer does not follow the protocol, or TLS could not be agreed")

	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	require.ErrorContains(t, Destination{URL: silent, Timeout: 10 * time.Millisecond}.Send(t.Context(), file), "too long")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, Destination{URL: silent}.Send(ctx, file), context.Canceled)
}
