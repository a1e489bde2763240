package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/dicomio/stow"
	"github.com/currimae/currimae/serve/access"
)

// sender stores objects at a destination. An error that wraps dimse.ErrRefused is final.
type sender interface {
	Send(ctx context.Context, files ...[]byte) error
	// Try stores nothing.
	Try(ctx context.Context, classes ...string) error
}

// sender reads the destination's secrets. Its errors never quote the URL, which could hold one.
func (d Destination) sender(ownTitle string) (sender, error) {
	address, err := url.Parse(d.URL)
	if err != nil || address.Hostname() == "" {
		return nil, errURL
	}
	var secured *tls.Config
	switch address.Scheme {
	case "dicoms", "https":
		if secured, err = d.TLS.Client(); err != nil {
			return nil, err
		}
	case "dicom", "http":
		if d.TLS != (access.TLSFiles{}) {
			return nil, fmt.Errorf("ca, cert and key need %ss://", address.Scheme)
		}
	default:
		return nil, errURL
	}
	authorization, err := d.authorization()
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(address.Scheme, "dicom") {
		if _, hasPassword := address.User.Password(); hasPassword || authorization != "" {
			return nil, errors.New("C-STORE takes no token or password: use dicoms:// with cert and key")
		}
		if d.TrustEmptyReply {
			return nil, errors.New("trust-empty-reply is for a DICOMweb URL")
		}
		return cStore(address, cmp.Or(d.CallingAE, ownTitle), secured)
	}
	if d.CallingAE != "" {
		return nil, errors.New("calling-ae is for dicom:// or dicoms://")
	}
	if address.User != nil {
		return nil, errors.New("credentials do not go in the URL: give the destination a user and a password-file or password-env")
	}
	// No proxy from the environment: patient data goes only where the configuration says.
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: secured}}
	return stow.Destination{URL: d.URL, Authorization: authorization, Client: client, TrustEmptyReply: d.TrustEmptyReply}, nil
}

var errURL = errors.New("the URL must be dicom://AE@host:port, dicoms://AE@host:port, or a DICOMweb base such as https://host/dicom-web")

func cStore(address *url.URL, callingAE string, secured *tls.Config) (sender, error) {
	if address.Port() == "" || address.User.Username() == "" || strings.Trim(address.Path, "/") != "" {
		return nil, errURL
	}
	calledAE := address.User.Username()
	destination := dimse.Destination{Address: address.Host, CalledAE: calledAE, CallingAE: callingAE, TLS: secured}
	return destination, cmp.Or(dimse.CheckTitle(calledAE), dimse.CheckTitle(callingAE))
}

func (d Destination) authorization() (string, error) {
	hasToken, hasPassword := d.TokenFile+d.TokenEnv != "", d.PasswordFile+d.PasswordEnv != ""
	switch {
	case hasPassword != (d.User != ""):
		return "", errors.New("user goes with password-file or password-env")
	case hasToken && hasPassword:
		return "", errors.New("give either a token or a password")
	case hasToken:
		token, err := first(access.Secrets{File: d.TokenFile, Variable: d.TokenEnv}.Tokens())
		return "Bearer " + token, err
	case hasPassword:
		password, err := first(access.Secrets{File: d.PasswordFile, Variable: d.PasswordEnv}.Lines())
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(d.User+":"+password)), err
	}
	return "", nil
}

func first(secrets []string, err error) (string, error) {
	if len(secrets) == 0 {
		return "", cmp.Or(err, errors.New("the environment variable that should hold its secret is not set"))
	}
	return secrets[0], nil
}
