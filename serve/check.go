package serve

import (
	"cmp"
	"log/slog"
	"net"

	"github.com/currimae/currimae/serve/access"
)

// CheckAccess reports why a server would refuse its limits, credentials or certificates on these addresses.
// It opens no port, as a running server may hold them.
func (c Config) CheckAccess(httpAddress, dicomAddress string) error {
	ports, err := openPorts(httpAddress, dicomAddress, func(network, address string) (net.Listener, error) {
		resolved, err := net.ResolveTCPAddr(network, address)
		return unopened{address: resolved}, err
	})
	if err != nil {
		return err
	}
	_, limitErr := c.bodyLimit()
	_, guardErr := access.NewGuard(c.Access, ports.HTTP.Addr())
	return cmp.Or(limitErr, guardErr, ports.secure(c.Access, cmp.Or(c.Log, slog.Default())))
}

// unopened is a port that has only its address.
type unopened struct{ address net.Addr }

func (u unopened) Addr() net.Addr          { return u.address }
func (unopened) Accept() (net.Conn, error) { return nil, net.ErrClosed }
func (unopened) Close() error              { return nil }
