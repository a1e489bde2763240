package dimse

import (
	"crypto/tls"
	"net"
	"syscall"
)

// quickAck returns a function that acknowledges at once what has arrived on conn. DCMTK leaves Nagle's algorithm on
// and writes a PDU in two pieces, so a delayed acknowledgement would cost 40 ms a message. The option does not last.
func quickAck(conn net.Conn) func() {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return func() {}
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return func() {}
	}
	// A failure costs only speed.
	set := func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) }
	return func() { _ = raw.Control(set) }
}
