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
type bearerToken struct {
	word     string
	needsTLS bool
}

func (t bearerToken) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if t.word == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + t.word}, nil
}

// With this, gRPC refuses to make a connection without TLS, whichever option would have chosen that.
func (t bearerToken) RequireTransportSecurity() bool { return t.needsTLS }

func parseSwitch(variable, word string) (bool, error) {
	switch strings.ToLower(word) {
	case "1", "true", "yes", "on":
		return true, nil
	case "", "0", "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("quern: %s is %q, not 1 or 0", variable, word)
}

func (s *settings) bearerToken() (bearerToken, error) {
	token := s.token
	if s.tokenFile != "" {
		contents, err := os.ReadFile(s.tokenFile)
		if err != nil {
			return bearerToken{}, fmt.Errorf("quern: reading the token: %w", err)
		}
		token = string(contents)
	}
	token = strings.TrimSpace(strings.TrimPrefix(token, "\uFEFF"))
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return bearerToken{}, errors.New("quern: a token is one word of printable ASCII, with no name before it")
	}
	allowsCleartext, err := parseSwitch("QUERN_ALLOW_CLEARTEXT_TOKEN", s.allowCleartext)
	return bearerToken{token, token != "" && !allowsCleartext && !isLocalTarget(s.server)}, err
}

func (s tlsSettings) credentials() (credentials.TransportCredentials, error) {
	isOn, err := parseSwitch("QUERN_TLS", s.variable)
	if err != nil {
		return nil, err
	}
	if !isOn && s.caFile == "" && s.certFile == "" && s.keyFile == "" {
		return insecure.NewCredentials(), nil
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
