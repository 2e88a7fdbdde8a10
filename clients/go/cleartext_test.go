package quern_test

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"quern.example/quern"
)

// Making a client does not connect, and no call is made.
func TestATokenGoesToAnotherHostInClearOnlyIfAllowed(t *testing.T) {
	const server = "quern.invalid:7440"
	token := quern.WithToken("secret")
	wantRefusal := func(options ...quern.Option) {
		t.Helper()
		_, err := quern.NewClient(append(options, quern.WithServer(server))...)
		if err == nil || !strings.Contains(err.Error(), "QUERN_ALLOW_CLEARTEXT_TOKEN=1") {
			t.Error("not the refusal:", err)
		}
	}
	wantRefusal(token)
	connect(t, server)
	connect(t, server, token, quern.WithTLS())
	connect(t, server, token, quern.WithDialOptions(grpc.WithTransportCredentials(credentials.NewTLS(nil))))
	connect(t, server, token, quern.WithAllowCleartextToken(true))
	t.Setenv("QUERN_ALLOW_CLEARTEXT_TOKEN", "1")
	connect(t, server, token)
	wantRefusal(token, quern.WithAllowCleartextToken(false))
}

// Go reads the proxy variables only once, so the calls are made by this test in a new process.
func TestLoopbackIsNeverReachedThroughAProxy(t *testing.T) {
	if port := os.Getenv("PORT_OF_TEST_DAEMON"); port != "" {
		for _, host := range []string{"127.0.0.1", "localhost", "LOCALHOST", "dns:///0.0.0.0"} {
			client := connect(t, host+":"+port, quern.WithToken("secret"), quern.WithRetryPeriod(0))
			must(client.Health(t.Context()))
		}
		return
	}
	proxy := must(net.Listen("tcp", "127.0.0.1:0"))
	defer proxy.Close()
	var connections atomic.Int32
	go func() {
		for conn, err := proxy.Accept(); err == nil; conn, err = proxy.Accept() {
			connections.Add(1)
			conn.Close()
		}
	}()
	d, _ := startDaemon(t)
	caller := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	caller.Env = []string{"PORT_OF_TEST_DAEMON=" + strings.TrimPrefix(d.address, "127.0.0.1:")}
	for _, variable := range []string{"grpc_proxy", "https_proxy", "HTTPS_PROXY", "http_proxy"} {
		caller.Env = append(caller.Env, variable+"=http://"+proxy.Addr().String())
	}
	if output, err := caller.CombinedOutput(); err != nil || connections.Load() > 0 {
		t.Errorf("the proxy had %d connections: %v\n%s", connections.Load(), err, output)
	}
}
