package access

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// TLSFiles are PEM files: our own certificate and key, and the authorities that must have signed the peer's.
type TLSFiles struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
	CA   string `yaml:"ca"`
}

// Client trusts the system's authorities unless CA is named. Go's defaults allow TLS 1.2 and 1.3 only.
func (f TLSFiles) Client() (*tls.Config, error) {
	own, authorities, err := f.read()
	return &tls.Config{Certificates: own, RootCAs: authorities}, err
}

// Server is nil if no file is named. With a CA it treats clients' certificates as policy says.
func (f TLSFiles) Server(policy tls.ClientAuthType) (*tls.Config, error) {
	if f == (TLSFiles{}) {
		return nil, nil
	}
	if f.Cert == "" {
		return nil, errors.New("TLS needs --tls-cert and --tls-key")
	}
	if f.CA == "" {
		policy = tls.NoClientCert
	}
	own, authorities, err := f.read()
	return &tls.Config{Certificates: own, ClientCAs: authorities, ClientAuth: policy}, err
}

func (f TLSFiles) read() (own []tls.Certificate, authorities *x509.CertPool, err error) {
	if (f.Cert == "") != (f.Key == "") {
		return nil, nil, errors.New("a TLS certificate and its key must be named together")
	}
	if f.Cert != "" {
		pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
		if err != nil {
			return nil, nil, fmt.Errorf("%s with %s: %w", f.Cert, f.Key, err)
		}
		own = append(own, pair)
	}
	if f.CA == "" {
		return own, nil, nil
	}
	text, err := os.ReadFile(f.CA)
	if err != nil {
		return nil, nil, err
	}
	if authorities = x509.NewCertPool(); !authorities.AppendCertsFromPEM(text) {
		return nil, nil, fmt.Errorf("%s holds no PEM certificate", f.CA)
	}
	return own, authorities, nil
}
