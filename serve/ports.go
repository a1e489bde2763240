package serve

import (
	"context"
	"fmt"
	"log/slog"
	"net"

	"github.com/currimae/currimae/serve/access"
)

// Ports are where a server listens. DICOM may be nil.
type Ports struct {
	HTTP, DICOM net.Listener
}

// Listen opens the ports, that for DICOM only if its address is given.
func Listen(httpAddress, dicomAddress string) (Ports, error) {
	return openPorts(httpAddress, dicomAddress, net.Listen)
}

func openPorts(httpAddress, dicomAddress string, listen func(network, address string) (net.Listener, error)) (ports Ports, err error) {
	open := func(flag, address string) (net.Listener, error) {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return nil, fmt.Errorf("%s must be HOST:PORT, or :PORT for every interface, not %q", flag, address)
		}
		return listen("tcp", address)
	}
	if ports.HTTP, err = open("--listen", httpAddress); err != nil || dicomAddress == "" {
		return ports, err
	}
	if ports.DICOM, err = open("--dicom-listen", dicomAddress); err != nil {
		ports.close()
	}
	return ports, err
}

func (p *Ports) secure(config access.Config, log *slog.Logger) (err error) {
	if p.DICOM != nil {
		if p.DICOM, err = config.SecureDICOM(p.DICOM, log); err != nil {
			return err
		}
	}
	p.HTTP, err = config.SecureHTTP(p.HTTP, log)
	return err
}

func (p Ports) addresses() []any {
	if p.DICOM == nil {
		return []any{"address", p.HTTP.Addr().String()}
	}
	return []any{"address", p.HTTP.Addr().String(), "dicom", p.DICOM.Addr().String()}
}

func (p Ports) close() {
	p.HTTP.Close()
	if p.DICOM != nil {
		p.DICOM.Close()
	}
}

// Start runs a server on a free loopback port until stop is called, and returns its URL. Requests wait until
// the models are loaded; if they cannot be, requests fail and stop returns the cause.
func Start(ctx context.Context, config Config) (url string, stop func() error, err error) {
	ports, err := Listen("127.0.0.1:0", "")
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- Run(ctx, ports, config) }()
	return "http://" + ports.HTTP.Addr().String(), func() error { cancel(); return <-stopped }, nil
}
