package quern

import (
	"net/netip"
	"regexp"
	"strings"
)

var (
	// A name server, as in dns://SERVER/NAME, stays in the text and so is never local.
	targetScheme = regexp.MustCompile(`^(dns|passthrough):(///|/)?`)
	hostAndPort  = regexp.MustCompile(`^(?:\[(.+)\]|([^:]*))(?::[\w.-]*)?$`)
	ipv6Zone     = regexp.MustCompile(`%[\w.-]*$`)
	// A connection to the unspecified address goes to loopback too.
	localHost = regexp.MustCompile(`^(|0\.0\.0\.0|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){1,3}` +
		`|(([\w.-]*\.)?localhost|localhost\.localdomain|ip6-localhost|ip6-loopback)\.?)$`)
)

// isLocalTarget reports whether a gRPC target is surely on this host: a Unix socket, or loopback in
// one of the spellings that docs/clients.md lists. It goes by the text, and looks up no name.
func isLocalTarget(target string) bool {
	if strings.HasPrefix(target, "unix:") || strings.HasPrefix(target, "unix-abstract:") {
		return true
	}
	address := targetScheme.ReplaceAllString(target, "")
	match := hostAndPort.FindStringSubmatch(address)
	switch {
	case address == "" || match == nil:
		return isLocalIPv6(address)
	case match[1] != "":
		return isLocalIPv6(match[1])
	default:
		return localHost.MatchString(strings.ToLower(match[2]))
	}
}

func isLocalIPv6(text string) bool {
	address, err := netip.ParseAddr(ipv6Zone.ReplaceAllString(text, ""))
	return err == nil && address.Is6() && address.Zone() == "" && (address.IsLoopback() || address.IsUnspecified())
}
