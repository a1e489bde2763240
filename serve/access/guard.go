// Package access decides who may call the server, on its HTTP port and on its DICOM port.
package access

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Config says who may call. The zero value admits the programs of this machine.
type Config struct {
	// Tokens and AdminTokens have a bearer token on each line, and Basic a USER:PASSWORD.
	Tokens, Basic, AdminTokens Secrets
	TLS                        TLSFiles
	// Hosts are further names under which a server with no credentials may be reached.
	Hosts []string
	// Senders are the addresses and networks that may use the DICOM port.
	Senders []string
	// PlainDICOM keeps TLS off the DICOM port.
	PlainDICOM bool
}

// Right is what a route asks of its caller.
type Right int

// The rights.
const (
	Probe Right = iota
	Use
	LoadModels
)

// Refusal is why a request may not be made.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// The refusals.
const (
	ErrNoCredentials Refusal = "send a valid bearer token, Basic credentials or client certificate"
	ErrNotAdmin      Refusal = "loading models needs the token of --admin-token-file"
	ErrOtherOrigin   Refusal = "a web page on another origin may not call this server"
	ErrOtherHost     Refusal = "the server has no credentials, and answers under this host name only with --allow-host"
)

// Guard checks HTTP requests.
type Guard struct {
	tokens, basic, admin keyring
	hosts                []string
	// open means that callers need no credentials.
	open    bool
	origins http.CrossOriginProtection
}

// NewGuard reads the secrets, and refuses to leave any address but loopback open.
func NewGuard(config Config, address net.Addr) (*Guard, error) {
	tokens, tokensErr := config.Tokens.Tokens()
	basic, basicErr := config.Basic.entries()
	admin, adminErr := config.AdminTokens.Tokens()
	if err := cmp.Or(tokensErr, basicErr, adminErr); err != nil {
		return nil, err
	}
	for _, line := range basic {
		if _, password, _ := strings.Cut(line, ":"); password == "" {
			return nil, errors.New("each line of the Basic credentials must be USER:PASSWORD")
		}
	}
	open := len(tokens)+len(basic) == 0 && config.TLS.CA == ""
	if open && !hostOf(address).IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address, so it needs --token-file, --basic-file or --client-ca", address)
	}
	return &Guard{tokens: newKeyring(tokens), basic: newKeyring(basic), admin: newKeyring(admin), hosts: config.Hosts, open: open}, nil
}

// Check returns a Refusal unless the request has the right.
func (g *Guard) Check(request *http.Request, right Right) error {
	if right == Probe {
		return nil
	}
	if g.fromOtherOrigin(request) {
		return ErrOtherOrigin
	}
	if g.open && !g.ownsHost(request.Host) {
		return ErrOtherHost
	}
	// A browser can be asked only for a password, so a token also serves as one.
	user, token, isBasic := request.BasicAuth()
	if scheme, rest, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(rest)
	}
	certified := request.TLS != nil && len(request.TLS.VerifiedChains) > 0
	switch {
	case g.admin.holds(token):
		return nil
	case !g.open && !certified && !g.tokens.holds(token) && (!isBasic || !g.basic.holds(user+":"+token)):
		return ErrNoCredentials
	case right == LoadModels && (!g.open || len(g.admin) > 0):
		return ErrNotAdmin
	}
	return nil
}

// fromOtherOrigin lets another site link to our page, and do nothing else.
func (g *Guard) fromOtherOrigin(request *http.Request) bool {
	if request.Method == http.MethodGet && request.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
	asPost := *request // the standard check passes every GET
	asPost.Method = http.MethodPost
	return g.origins.Check(&asPost) != nil
}

// ownsHost foils DNS rebinding, where a web site points its own name at loopback. Such a name has a dot.
func (g *Guard) ownsHost(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	_, notAddress := netip.ParseAddr(name)
	return notAddress == nil || !strings.Contains(name, ".") || strings.HasSuffix(name, ".localhost") ||
		slices.ContainsFunc(g.hosts, func(allowed string) bool { return strings.EqualFold(allowed, name) })
}

// hostOf is the zero address, which lies in no network, for anything but TCP.
func hostOf(address net.Addr) netip.Addr {
	tcp, _ := address.(*net.TCPAddr)
	return tcp.AddrPort().Addr().Unmap().WithZone("")
}
