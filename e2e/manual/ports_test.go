package manual_test

import (
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/coordinator/coordinator/e2e/harness"
)

// ports maps each port that a page names to a free one, since the machine may have its own etcd on 2379.
type ports map[string]string

var (
	address = regexp.MustCompile(`(127\.0\.0\.1|localhost|\[::1\]|0\.0\.0\.0|[ ='"]):(\d{2,5})\b`)
	// A URL, or what curl or a flag would take for one.
	host     = regexp.MustCompile(`(?:https?://|^localhost\b|^127\.)[^/,'" ]*`)
	loopback = regexp.MustCompile(`^(https?://)?(127\.0\.0\.1|localhost):\d+$`)
)

func (p ports) swap(text string) string {
	return address.ReplaceAllStringFunc(text, func(found string) string {
		colon := strings.LastIndexByte(found, ':') + 1
		named := found[colon:]
		if p[named] == "" {
			_, p[named], _ = net.SplitHostPort(harness.FreeAddress())
		}
		return found[:colon] + p[named]
	})
}

func (p ports) swapBack(text string) string {
	for named, free := range p {
		text = regexp.MustCompile(":"+free+`\b`).ReplaceAllString(text, ":"+named)
	}
	return text
}

// defaults are the variables that move the programs' default addresses.
func (p ports) defaults() []string {
	return []string{
		p.swap("COORD_ENDPOINTS=http://127.0.0.1:2379"),
		p.swap("COORDINATOR_LISTEN_CLIENT_URLS=http://127.0.0.1:2379"),
		p.swap("COORDINATOR_LISTEN_PEER_URLS=http://127.0.0.1:2380"),
	}
}

// confined refuses a step that would reach past the ports that are swapped. It guards against slips, not malice.
func confined(s step) error {
	for _, call := range s.calls {
		switch call[0] {
		case "sudo", "env", "etcd", "etcdctl", "systemctl", "docker", "podman", "kubectl", "ssh":
			return fmt.Errorf("%s could reach what the test has not set up; mark the block as not run", call[0])
		case "unset":
			if strings.Contains(s.text, "COORD_ENDPOINTS") || strings.Contains(s.text, "COORDINATOR_LISTEN") {
				return fmt.Errorf("%s would bring back a default port", s.text)
			}
		}
		for _, word := range call {
			for _, found := range host.FindAllString(word, -1) {
				if !loopback.MatchString(found) {
					return fmt.Errorf("%s is not a port on loopback; mark the block as not run", found)
				}
			}
		}
	}
	return nil
}
