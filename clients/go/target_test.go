package quern

import (
	"strings"
	"testing"
)

func TestThisHostIsToldFromOthers(t *testing.T) {
	for want, targets := range map[bool]string{
		true: `
			localhost LocalHost:7440 localhost.:7440 a.localhost:7440 ip6-localhost:7440
			localhost.localdomain:7440 127.0.0.1:7440 127.8.9.255:7440 127.1:7440 0.0.0.0:7440 :7440
			[::1]:7440 ::1 [0:0:0:0:0:0:0:1] [::1%lo]:7440 [::]:7440 [::ffff:127.0.0.1]:7440
			dns:localhost:7440 dns:///[::1]:7440 unix:/run/quern unix:///run/quern unix-abstract:quern
			passthrough:///127.0.0.1:1`,
		false: `
			quern.invalid:7440 localhost.quern.invalid:7440 127.0.0.1.quern.invalid:7440
			notlocalhost:7440 localhost:1@quern.invalid:7440 quern.invalid/.localhost 192.0.2.127:7440
			0127.0.0.1:7440 127.0.0.256:7440 [2001:db8::1]:7440 [::ffff:192.0.2.1]:7440
			[::1%@quern.invalid]:7440 dns:///quern.invalid dns://quern.invalid/localhost:7440
			ipv4:127.0.0.1:1,192.0.2.1:1 unix.invalid:7440 dns:///`,
	} {
		for _, target := range strings.Fields(targets) {
			if isLocalTarget(target) != want {
				t.Errorf("isLocalTarget(%q) is not %v", target, want)
			}
		}
	}
}
