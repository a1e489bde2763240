package access

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
)

// SecureHTTP adds TLS if it is configured. A client's certificate is optional here, as health probes have none.
func (c Config) SecureHTTP(listener net.Listener, log *slog.Logger) (net.Listener, error) {
	return secure(listener, c.TLS, tls.VerifyClientCertIfGiven, log)
}

// SecureDICOM admits only the allowed senders, and adds TLS if it is configured.
func (c Config) SecureDICOM(listener net.Listener, log *slog.Logger) (net.Listener, error) {
	if len(c.Senders) == 0 && !hostOf(listener.Addr()).IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address, so --dicom-allow must list the senders' addresses", listener.Addr())
	}
	if len(c.Senders) > 0 {
		networks, err := parseNetworks(c.Senders)
		if err != nil {
			return nil, err
		}
		listener = filtered{listener, networks, log}
	}
	if c.PlainDICOM {
		c.TLS = TLSFiles{}
	}
	return secure(listener, c.TLS, tls.RequireAndVerifyClientCert, log)
}

func secure(listener net.Listener, files TLSFiles, policy tls.ClientAuthType, log *slog.Logger) (net.Listener, error) {
	config, err := files.Server(policy)
	switch {
	case err != nil:
		return nil, err
	case config != nil:
		return tls.NewListener(listener, config), nil
	case !hostOf(listener.Addr()).IsLoopback():
		log.Warn("without TLS, images and credentials cross the network in the clear", "address", listener.Addr().String())
	}
	return listener, nil
}

func parseNetworks(texts []string) (networks []netip.Prefix, err error) {
	for _, text := range texts {
		network, err := netip.ParsePrefix(text)
		if address, notAddress := netip.ParseAddr(text); notAddress == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--dicom-allow: %q is neither an IP address nor a network such as 10.1.0.0/16", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// filtered hangs up on senders outside its networks.
type filtered struct {
	net.Listener
	networks []netip.Prefix
	log      *slog.Logger
}

func (f filtered) Accept() (net.Conn, error) {
	for {
		connection, err := f.Listener.Accept()
		if err != nil {
			return nil, err
		}
		sender := hostOf(connection.RemoteAddr())
		if slices.ContainsFunc(f.networks, func(network netip.Prefix) bool { return network.Contains(sender) }) {
			return connection, nil
		}
		f.log.Warn("refused a sender that --dicom-allow does not list", "address", sender.String())
		connection.Close()
	}
}
