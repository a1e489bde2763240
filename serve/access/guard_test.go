package access_test

import (
	"encoding/base64"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/access"
)

func at(address string) net.Addr { return net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address)) }

func secrets(t *testing.T, text string) access.Secrets {
	path := filepath.Join(t.TempDir(), "secrets")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return access.Secrets{File: path}
}

// check takes headers as "Name: value".
func check(t *testing.T, config access.Config, right access.Right, method string, headers ...string) error {
	guard, err := access.NewGuard(config, at("127.0.0.1:8080"))
	require.NoError(t, err)
	request := httptest.NewRequest(method, "http://localhost:8080/", nil)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	return guard.Check(request, right)
}

func basic(pair string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
}

func TestCredentials(t *testing.T) {
	t.Setenv("ADMIN", "root")
	config := access.Config{Tokens: secrets(t, "\ufeffone\r\n\r\ntwo \r\n"), Basic: secrets(t, "ann:p:w\n"), AdminTokens: access.Secrets{Variable: "ADMIN"}}
	for header, want := range map[string][2]error{
		"Authorization: Bearer one":     {nil, access.ErrNotAdmin},
		"Authorization: bearer  two":    {nil, access.ErrNotAdmin},
		basic("ann:p:w"):                {nil, access.ErrNotAdmin},
		basic("anyone:two"):             {nil, access.ErrNotAdmin},
		"Authorization: Bearer root":    {nil, nil},
		"Authorization: Bearer on":      {access.ErrNoCredentials, access.ErrNoCredentials},
		"Authorization: Bearer ":        {access.ErrNoCredentials, access.ErrNoCredentials},
		"Authorization: Bearer ann:p:w": {access.ErrNoCredentials, access.ErrNoCredentials},
		basic("bob:p:w"):                {access.ErrNoCredentials, access.ErrNoCredentials},
		basic(":"):                      {access.ErrNoCredentials, access.ErrNoCredentials},
		"Accept: */*":                   {access.ErrNoCredentials, access.ErrNoCredentials},
	} {
		assert.NoError(t, check(t, config, access.Probe, http.MethodGet, header))
		assert.Equal(t, want, [2]error{check(t, config, access.Use, http.MethodPost, header), check(t, config, access.LoadModels, http.MethodPost, header)}, header)
	}
	assert.NoError(t, check(t, access.Config{}, access.LoadModels, http.MethodPost))
	assert.Equal(t, access.ErrNotAdmin, check(t, access.Config{AdminTokens: config.AdminTokens}, access.LoadModels, http.MethodPost))
}

func TestATokenFileAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{"a\rb\r", "\xff\xfea\x00\r\x00\n\x00b\x00", "#\n# the PACS\na\n #old\nb"} {
		tokens, err := secrets(t, text).Tokens()
		require.NoError(t, err)
		assert.Equal(t, []string{"a", "b"}, tokens, "%q", text)
	}
	config := access.Config{Basic: secrets(t, "#bob:left\nann:pw")}
	assert.Equal(t, access.ErrNoCredentials, check(t, config, access.Use, http.MethodPost, basic("#bob:left")))
}

func TestOtherSitesAreKeptOut(t *testing.T) {
	config := access.Config{Hosts: []string{"scores.example.org"}}
	for headers, want := range map[string]error{
		"Sec-Fetch-Site: same-origin":                       nil,
		"Origin: http://localhost:8080":                     nil,
		"Host: [::1]:8080":                                  nil,
		"Host: Scores.Example.org:443":                      nil,
		"Sec-Fetch-Site: cross-site":                        access.ErrOtherOrigin,
		"Sec-Fetch-Site: same-site":                         access.ErrOtherOrigin,
		"Origin: http://localhost:3000":                     access.ErrOtherOrigin,
		"Origin: null":                                      access.ErrOtherOrigin,
		"Host: other.example|Origin: http://other.example":  access.ErrOtherHost,
		"Host: localhost.example|Sec-Fetch-Dest: document":  access.ErrOtherHost,
		"Sec-Fetch-Site: cross-site|Sec-Fetch-Dest: iframe": access.ErrOtherOrigin,
	} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			assert.Equal(t, want, check(t, config, access.Use, method, strings.Split(headers, "|")...), "%s %s", method, headers)
		}
	}
	link := []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}
	assert.NoError(t, check(t, config, access.Use, http.MethodGet, link...))
	assert.Equal(t, access.ErrOtherOrigin, check(t, config, access.Use, http.MethodPost, link...), "a form")
}

func TestSettingsThatWouldLeaveTheServerOpenAreRefused(t *testing.T) {
	t.Setenv("EMPTY", "")
	for cause, config := range map[string]access.Config{
		"not a loopback address": {AdminTokens: secrets(t, "root")},
		"secrets holds no":       {Tokens: secrets(t, " \n")},
		"start with #":           {Tokens: secrets(t, "# to do\n")},
		"with no spaces":         {Tokens: secrets(t, "one # the PACS\n")},
		"EMPTY holds no":         {Tokens: access.Secrets{Variable: "EMPTY"}},
		"no such file":           {Tokens: access.Secrets{File: "absent"}},
		"USER:PASSWORD":          {Basic: secrets(t, "ann:")},
	} {
		for _, address := range []string{"0.0.0.0:80", "[::]:80", "192.0.2.1:80"} {
			_, err := access.NewGuard(config, at(address))
			assert.ErrorContains(t, err, cause)
		}
	}
}

type listenerAt struct {
	net.Listener
	address net.Addr
}

func (l listenerAt) Addr() net.Addr { return l.address }

func TestTheDICOMPortNeedsItsSendersListed(t *testing.T) {
	public := listenerAt{address: at("0.0.0.0:104")}
	_, err := access.Config{Tokens: secrets(t, "one")}.SecureDICOM(public, nil)
	assert.ErrorContains(t, err, "--dicom-allow must list")
	_, err = access.Config{Senders: []string{"pacs.example"}}.SecureDICOM(public, nil)
	assert.ErrorContains(t, err, "neither an IP address")
}
