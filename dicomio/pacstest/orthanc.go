package pacstest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	// OrthancAE is Orthanc's own AE title.
	OrthancAE = "PACS"
	// CallerAE may store into Orthanc, as may the titles of Config.Modalities.
	CallerAE = "CURRIMAE"
	// plugin is where Debian's orthanc-dicomweb puts it.
	plugin = "/usr/share/orthanc/plugins/libOrthancDicomWeb.so"
)

// Modality is a C-STORE receiver on Host.
type Modality struct {
	AET  string
	Port int
}

// WebServer is a STOW-RS receiver.
type WebServer struct {
	// URL is the DICOMweb base, with a final slash.
	URL     string            `json:"Url"`
	Headers map[string]string `json:"HttpHeaders,omitempty"`
}

// Config is what a test adds to Orthanc's configuration.
type Config struct {
	Modalities map[string]Modality
	WebServers map[string]WebServer
	// Lua is the text of a script.
	Lua string
	// Options replace those of the same name at the top level.
	Options map[string]any
}

// Orthanc is a PACS with the DICOMweb plugin. It listens on every interface, but serves only Host.
type Orthanc struct {
	// URL is that of the REST API, WebURL the DICOMweb base, and Address the DICOM port.
	URL, WebURL, Address string

	t          testing.TB
	name, file string
	httpPort   int
	stop       func()
}

// StartOrthanc starts an empty PACS that ends with the test.
func StartOrthanc(t testing.TB, config Config) *Orthanc {
	t.Helper()
	if _, err := os.Stat(plugin); err != nil {
		t.Skip("Orthanc's DICOMweb plugin is not installed")
	}
	folder, ports := t.TempDir(), FreePorts(t, 2)
	url := "http://" + Address(ports[0])
	o := &Orthanc{URL: url, WebURL: url + "/dicom-web", Address: Address(ports[1]),
		t: t, name: rand.Text(), file: filepath.Join(folder, "orthanc.json"), httpPort: ports[0]}
	// A caller needs a port too. Orthanc's own keeps a stray request within the test.
	modalities := map[string]any{"caller": []any{CallerAE, Host, ports[1]}}
	for name, modality := range config.Modalities {
		modalities[name] = []any{modality.AET, Host, modality.Port}
	}
	servers := map[string]WebServer{}
	maps.Copy(servers, config.WebServers)
	script := filepath.Join(folder, "script.lua")
	require.NoError(t, os.WriteFile(script, []byte(config.Lua+"\n"), 0o600))
	options := map[string]any{
		"Name": o.name, "StorageDirectory": filepath.Join(folder, "db"), "SyncStorageArea": false, "SaveJobs": false,
		"HttpPort": ports[0], "RemoteAccessAllowed": false, "WebDavEnabled": false, "OrthancExplorerEnabled": false,
		"DicomPort": ports[1], "DicomAet": OrthancAE, "DicomCheckCalledAet": true, "DicomCheckModalityHost": true,
		"DicomAlwaysAllowEcho": false, "DicomAlwaysAllowStore": false, "DicomModalities": modalities,
		"Plugins": []string{plugin}, "LuaScripts": []string{script}, "DicomWeb": map[string]any{"Servers": servers},
	}
	maps.Copy(options, config.Options)
	text, err := json.Marshal(options)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(o.file, text, 0o600))
	o.Start()
	return o
}

// Stop kills Orthanc. What it has acknowledged stays in its database.
func (o *Orthanc) Stop() { o.stop() }

// Start starts a stopped Orthanc again, on the same database and ports.
func (o *Orthanc) Start() {
	o.t.Helper()
	o.stop = Daemon(o.t, o.httpPort, "Orthanc", o.file) // the DICOM port opens first
	var system struct{ Name string }
	o.GetJSON("/system", &system)
	require.Equal(o.t, o.name, system.Name, "another Orthanc took the port")
}

// Request calls the REST API, and returns the status and the body.
func (o *Orthanc) Request(method, path string, body []byte) (int, []byte) {
	o.t.Helper()
	request, err := http.NewRequestWithContext(o.t.Context(), method, o.URL+path, bytes.NewReader(body))
	require.NoError(o.t, err)
	request.Close = true // a kept connection would not survive Stop
	response, err := (&http.Client{Timeout: patience}).Do(request)
	require.NoError(o.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(o.t, err)
	return response.StatusCode, reply
}

func (o *Orthanc) must(method, path string, body []byte) []byte {
	o.t.Helper()
	status, reply := o.Request(method, path, body)
	require.Equal(o.t, http.StatusOK, status, "%s %s: %.1000s", method, path, reply)
	return reply
}

// GetJSON decodes a resource of the REST API into value.
func (o *Orthanc) GetJSON(path string, value any) {
	o.t.Helper()
	require.NoError(o.t, json.Unmarshal(o.must(http.MethodGet, path, nil), value))
}

// Upload stores a file, and returns Orthanc's id of the instance.
func (o *Orthanc) Upload(file []byte) string {
	o.t.Helper()
	var stored struct{ ID string }
	require.NoError(o.t, json.Unmarshal(o.must(http.MethodPost, "/instances", file), &stored))
	return stored.ID
}

// Instances lists the ids of all instances.
func (o *Orthanc) Instances() (ids []string) {
	o.t.Helper()
	o.GetJSON("/instances", &ids)
	return ids
}

// File returns an instance as it is stored.
func (o *Orthanc) File(id string) []byte {
	o.t.Helper()
	return o.must(http.MethodGet, "/instances/"+id+"/file", nil)
}

// Files returns all instances as they are stored, in no particular order.
func (o *Orthanc) Files() (files [][]byte) {
	o.t.Helper()
	for _, id := range o.Instances() {
		files = append(files, o.File(id))
	}
	return files
}

// Tags returns an instance's elements by their keywords, with text in UTF-8.
func (o *Orthanc) Tags(id string) (tags map[string]any) {
	o.t.Helper()
	o.GetJSON("/instances/"+id+"/simplified-tags", &tags)
	return tags
}

// SendCStore has Orthanc send instances to one of Config.Modalities, and fails the test if its job fails.
func (o *Orthanc) SendCStore(modality string, ids ...string) {
	o.t.Helper()
	o.send("/modalities/"+modality+"/store", ids)
}

// SendSTOW does the same for one of Config.WebServers.
func (o *Orthanc) SendSTOW(server string, ids ...string) {
	o.t.Helper()
	o.send("/dicom-web/servers/"+server+"/stow", ids)
}

func (o *Orthanc) send(path string, ids []string) {
	o.t.Helper()
	body, err := json.Marshal(map[string]any{"Resources": ids, "Synchronous": true})
	require.NoError(o.t, err)
	o.must(http.MethodPost, path, body)
}
