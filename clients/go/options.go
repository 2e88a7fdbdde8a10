package quern

import (
	"cmp"
	"crypto/tls"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"
)

// An Option configures a [Client]. It overrides the environment variable for the same setting.
type Option func(*settings)

type settings struct {
	server           string
	token, tokenFile string
	tls              tlsSettings
	allowCleartext   string // As QUERN_ALLOW_CLEARTEXT_TOKEN spells it.
	roundRobin       bool
	retryPeriod      time.Duration
	dialOptions      []grpc.DialOption
}

type tlsSettings struct {
	variable                  string // QUERN_TLS, which is not checked until options have had their say.
	config                    *tls.Config
	caFile, certFile, keyFile string
}

func newSettings(options []Option) *settings {
	s := &settings{
		server:    cmp.Or(os.Getenv("QUERN_SERVER"), "localhost:7440"),
		token:     os.Getenv("QUERN_TOKEN"),
		tokenFile: os.Getenv("QUERN_TOKEN_FILE"),
		tls: tlsSettings{
			variable: os.Getenv("QUERN_TLS"),
			caFile:   os.Getenv("QUERN_TLS_CA"),
			certFile: os.Getenv("QUERN_TLS_CERT"),
			keyFile:  os.Getenv("QUERN_TLS_KEY"),
		},
		allowCleartext: os.Getenv("QUERN_ALLOW_CLEARTEXT_TOKEN"),
		retryPeriod:    5 * time.Second,
	}
	for _, option := range options {
		option(s)
	}
	return s
}

// WithServer names the daemon, as HOST:PORT, unix:PATH or any other gRPC target.
// The default is QUERN_SERVER, or else localhost:7440.
func WithServer(address string) Option {
	return func(s *settings) { s.server = address }
}

// WithToken sends a bearer token, or none if it is empty. The default is QUERN_TOKEN.
func WithToken(token string) Option {
	return func(s *settings) { s.token, s.tokenFile = token, "" }
}

// WithTokenFile sends the bearer token that a file holds.
// The default is QUERN_TOKEN_FILE, which overrides QUERN_TOKEN.
func WithTokenFile(path string) Option {
	return func(s *settings) { s.token, s.tokenFile = "", path }
}

// WithAllowCleartextToken says whether the token may go to another host without TLS. If not,
// [NewClient] fails. The default is QUERN_ALLOW_CLEARTEXT_TOKEN, or else false.
func WithAllowCleartextToken(isAllowed bool) Option {
	return func(s *settings) { s.allowCleartext = strconv.FormatBool(isAllowed) }
}

// WithTLS turns TLS on, as QUERN_TLS=1 does. The system's authorities are trusted unless
// [WithCAFile] or QUERN_TLS_CA names others.
func WithTLS() Option {
	return func(s *settings) { s.tls.variable = "1" }
}

// WithoutTLS turns TLS off, whatever the environment and earlier options say.
func WithoutTLS() Option {
	return func(s *settings) { s.tls = tlsSettings{} }
}

// WithTLSConfig turns TLS on with a configuration that replaces what the environment and earlier
// options say.
func WithTLSConfig(config *tls.Config) Option {
	return func(s *settings) { s.tls = tlsSettings{variable: "1", config: config} }
}

// WithCAFile turns TLS on, and trusts only the authorities in a PEM file.
// The default is QUERN_TLS_CA.
func WithCAFile(path string) Option {
	return func(s *settings) { s.tls.caFile = path }
}

// WithClientCertificate turns mutual TLS on, with a certificate and its key in PEM files.
// The defaults are QUERN_TLS_CERT and QUERN_TLS_KEY.
func WithClientCertificate(certFile, keyFile string) Option {
	return func(s *settings) { s.tls.certFile, s.tls.keyFile = certFile, keyFile }
}

// WithRoundRobin spreads calls over all the addresses that the server's name has.
//
// Handles and jobs belong to one daemon, so this suits only calls that use neither. Files travel
// behind handles if they are over 8 MiB in a request or over 1 MiB in a response.
func WithRoundRobin() Option {
	return func(s *settings) { s.roundRobin = true }
}

// WithRetryPeriod sets for how long after its first failure a call may be repeated.
// The default is five seconds, and 0 turns retries off.
func WithRetryPeriod(period time.Duration) Option {
	return func(s *settings) { s.retryPeriod = period }
}

// WithDialOptions passes options to gRPC, such as interceptors, after the client's own.
func WithDialOptions(options ...grpc.DialOption) Option {
	return func(s *settings) { s.dialOptions = append(s.dialOptions, options...) }
}
