package quern_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"quern.example/quern"
)

// A daemon is a real quernd, from PATH.
type daemon struct {
	t              *testing.T
	state, address string
	process        *exec.Cmd
}

func startDaemon(t *testing.T, flags ...string) (*daemon, *quern.Client) {
	d := &daemon{t: t, state: t.TempDir(), address: "127.0.0.1:0"}
	d.start(flags...)
	t.Cleanup(d.kill)
	return d, connect(t, d.address)
}

func connect(t *testing.T, address string, options ...quern.Option) *quern.Client {
	client := must(quern.NewClient(append(options, quern.WithServer(address))...))
	t.Cleanup(func() { client.Close() })
	return client
}

// start uses the same port, after the first time.
func (d *daemon) start(flags ...string) {
	d.process = exec.Command("quernd", append(flags, "--backends=cpu", "--metrics-listen=off", "--log-level=error",
		"--stop-on-stdin-close", "--state-dir="+d.state, "--listen="+d.address)...)
	d.process.Stderr = os.Stderr
	must(d.process.StdinPipe())
	lines := bufio.NewScanner(must(d.process.StdoutPipe()))
	if err := d.process.Start(); err != nil || !lines.Scan() {
		d.t.Fatal("quernd did not start:", err)
	}
	d.address = strings.TrimPrefix(lines.Text(), "listening on ")
}

func (d *daemon) kill() {
	d.process.Process.Kill()
	d.process.Wait()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
