package quern

import (
	"fmt"
	"math"
	"sync"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"

	"quern.example/quern/quernpb"
)

// A Client is a connection to quernd. It is safe for concurrent use.
type Client struct {
	conn        *grpc.ClientConn
	retryPeriod time.Duration
	freeing     sync.RWMutex // Held for reading while handles are freed in the background.

	collatz     quernpb.CollatzServiceClient
	data        quernpb.DataServiceClient
	devices     quernpb.DeviceServiceClient
	formulas    quernpb.FormulaServiceClient
	health      grpc_health_v1.HealthClient
	jobs        quernpb.JobServiceClient
	life        quernpb.LifeServiceClient
	likelihoods quernpb.LikelihoodServiceClient
	operations  longrunningpb.OperationsClient
	sessions    quernpb.LikelihoodSessionServiceClient
}

// NewClient returns a client for the daemon that the options and the QUERN_ environment variables
// describe. It reads any files that they name, and leaves connecting to the first call.
func NewClient(options ...Option) (*Client, error) {
	s := newSettings(options)
	conn, err := dial(s)
	if err != nil {
		return nil, err
	}
	return &Client{
		conn:        conn,
		retryPeriod: s.retryPeriod,
		collatz:     quernpb.NewCollatzServiceClient(conn),
		data:        quernpb.NewDataServiceClient(conn),
		devices:     quernpb.NewDeviceServiceClient(conn),
		formulas:    quernpb.NewFormulaServiceClient(conn),
		health:      grpc_health_v1.NewHealthClient(conn),
		jobs:        quernpb.NewJobServiceClient(conn),
		life:        quernpb.NewLifeServiceClient(conn),
		likelihoods: quernpb.NewLikelihoodServiceClient(conn),
		operations:  longrunningpb.NewOperationsClient(conn),
		sessions:    quernpb.NewLikelihoodSessionServiceClient(conn),
	}, nil
}

func dial(s *settings) (*grpc.ClientConn, error) {
	token, err := s.bearerToken()
	if err != nil {
		return nil, err
	}
	transport, err := s.tls.credentials()
	if err != nil {
		return nil, err
	}
	// A daemon that restarts is found again soon.
	reconnection := backoff.DefaultConfig
	reconnection.BaseDelay, reconnection.MaxDelay = 100*time.Millisecond, 2*time.Second

	options := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(token),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnection, MinConnectTimeout: 20 * time.Second}),
		// A call to a daemon that has frozen, or whose machine has gone, fails within 40 seconds.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 30 * time.Second}),
		// A retry policy from DNS would not know which calls are safe to repeat.
		grpc.WithDisableServiceConfig(),
	}
	if s.roundRobin {
		options = append(options, grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`))
	}
	if isLocalTarget(s.server) {
		options = append(options, grpc.WithNoProxy())
	}
	conn, err := grpc.NewClient(s.server, append(options, s.dialOptions...)...)
	if err != nil && token.needsTLS && transport.Info().SecurityProtocol == "insecure" {
		return nil, fmt.Errorf("quern: the token would travel in clear text to %q, which is not loopback; "+
			"use TLS (WithTLS, QUERN_TLS=1 or QUERN_TLS_CA), or on a network that you trust use "+
			"WithAllowCleartextToken or set QUERN_ALLOW_CLEARTEXT_TOKEN=1: %w", s.server, err)
	}
	if err != nil {
		return nil, fmt.Errorf("quern: server %q: %w", s.server, err)
	}
	return conn, nil
}

// Conn returns the connection, for use with the generated stubs. Their calls carry the token, but
// get none of this package's retries, file transfers or errors.
func (c *Client) Conn() *grpc.ClientConn { return c.conn }

// Close ends the connection and the calls on it. Jobs go on, and handles that are still open stay
// on the daemon until they expire.
func (c *Client) Close() error {
	c.freeing.Lock()
	defer c.freeing.Unlock()
	return c.conn.Close()
}
