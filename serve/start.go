package serve

import (
	"context"
	"net"
)

// Start runs a server on a free loopback port until stop is called, and returns its URL. Requests wait until
// the models are loaded; if they cannot be, requests fail and stop returns the cause.
func Start(ctx context.Context, config Config) (url string, stop func() error, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- Run(ctx, listener, config) }()
	return "http://" + listener.Addr().String(), func() error { cancel(); return <-stopped }, nil
}
