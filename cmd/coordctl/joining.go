package main

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/listen"
)

// joining is what an operator has left to do for a member that was added.
type joining struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	// TLSFlags must be added to the command. Only the new machine knows where its files are.
	TLSFlags  []string `json:"tlsFlags"`
	Endpoints []string `json:"endpoints"`
	// Members counts the new one too.
	Members int `json:"members"`
}

func joiningSteps(a admin.Admission, prefix string) joining {
	j := joining{Name: a.Name, Members: len(a.Others) + 1, TLSFlags: []string{}, Command: []string{"coordinator", "--name", a.Name, "--data-dir", "coordinator-data-" + a.Name}}
	var members []string
	var quota int64
	for _, other := range a.Others {
		for _, peer := range other.PeerURLs {
			members = append(members, other.Name+"="+peer)
		}
		j.Endpoints, quota = append(j.Endpoints, other.ClientURLs...), max(quota, other.Quota)
	}
	j.Endpoints = append(j.Endpoints, a.ClientURL.String())
	j.listen(listen.Clients, "--listen-client-urls", a.ClientURL)
	if bindable(a.ClientURL) != a.ClientURL.String() {
		j.flag("--advertise-client-urls", a.ClientURL.String())
	}
	j.listen(listen.Peers, "--listen-peer-urls", a.PeerURL)
	j.flag("--initial-cluster", strings.Join(append(members, a.Name+"="+a.PeerURL.String()), ","))
	j.flag("--initial-cluster-state", "existing")
	if quota > 0 && quota != admin.DefaultQuota {
		j.flag("--quota-backend-bytes", strconv.FormatInt(quota, 10))
	}
	if prefix != records.DefaultPrefix {
		j.flag("--prefix", prefix)
	}
	return j
}

func (j *joining) flag(name, value string) { j.Command = append(j.Command, name, value) }

func (j *joining) listen(kind listen.Kind, flag string, u *url.URL) {
	j.flag(flag, bindable(u))
	if u.Scheme == "https" {
		j.TLSFlags = append(j.TLSFlags, kind.Flag("cert-file"), kind.Flag("key-file"))
	} else if !listen.Loopback(u.Hostname()) {
		j.flag("--listen-insecurely", string(kind))
	}
}

// bindable is where to listen in order to be reached at a URL. etcd binds no name but localhost.
func bindable(u *url.URL) string {
	if _, err := netip.ParseAddr(u.Hostname()); err == nil || listen.Loopback(u.Hostname()) {
		return u.String()
	}
	return u.Scheme + "://" + net.JoinHostPort("0.0.0.0", u.Port())
}

func (j joining) String() string {
	words := slices.Clone(j.Command)
	for i, word := range words {
		words[i] = forShell(word)
	}
	lines := []string{"start it, with no data in its folder:", "", "  " + strings.Join(words, " "), ""}
	if len(j.TLSFlags) > 0 {
		lines = append(lines, "Add its own "+strings.Join(j.TLSFlags, ", ")+", and the other TLS flags that the running members have.")
	}
	lines = append(lines, "Give workers and coordctl --endpoints "+forShell(strings.Join(j.Endpoints, ",")))
	if j.Members == 2 {
		lines = append(lines, "Two members outlast the loss of neither, so add a third next.")
	}
	for i, line := range lines {
		lines[i] = command.Printable(line) + "\n"
	}
	return strings.Join(lines, "")
}

var plainWord = regexp.MustCompile(`^[\w./:-][\w./:,=-]*$`)

func forShell(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
