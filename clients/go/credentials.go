package quern

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// A bearerToken is sent with every call, unless it is empty.
type bearerToken string

func (t bearerToken) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if t == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(t)}, nil
}

// A daemon on loopback or a Unix socket may want tokens without TLS.
func (bearerToken) RequireTransportSecurity() bool { return false }

func (s *settings) bearerToken() (bearerToken, error) {
	token := s.token
	if s.tokenFile != "" {
		contents, err := os.ReadFile(s.tokenFile)
		if err != nil {
			return "", fmt.Errorf("quern: reading the token: %w", err)
		}
		token = string(contents)
	}
	token = strings.TrimSpace(strings.TrimPrefix(token, "\uFEFF"))
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("quern: a token is one word of printable ASCII, with no name before it")
	}
	return bearerToken(token), nil
}

func (s tlsSettings) credentials() (credentials.TransportCredentials, error) {
	switch strings.ToLower(s.variable) {
	case "1", "true", "yes", "on":
	case "", "0", "false", "no", "off":
		if s.caFile == "" && s.certFile == "" && s.keyFile == "" {
			return insecure.NewCredentials(), nil
		}
	default:
		return nil, fmt.Errorf("quern: QUERN_TLS is %q, not 1 or 0", s.variable)
	}

	config := cmp.Or(s.config.Clone(), new(tls.Config))
	if s.caFile != "" {
		authorities, err := os.ReadFile(s.caFile)
		if err != nil {
			return nil, fmt.Errorf("quern: reading the TLS authorities: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("quern: %s holds no PEM certificate", s.caFile)
		}
	}
	if (s.certFile == "") != (s.keyFile == "") {
		return nil, errors.New("quern: a client certificate and its key must be given together")
	}
	if s.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
		if err != nil {
			return nil, fmt.Errorf("quern: reading the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return credentials.NewTLS(config), nil
}
