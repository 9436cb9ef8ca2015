package admin

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/listen"
)

// Joining is what an operator has left to do for a member that was added.
type Joining struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	// TLSFlags must be added to the command. Only the new machine knows where its files are.
	TLSFlags  []string `json:"tlsFlags"`
	Endpoints []string `json:"endpoints"`
	// Members counts the new one too.
	Members int `json:"members"`
}

// Joining gives the command that starts the member, for a cluster under a prefix.
func (a Admission) Joining(prefix string) Joining {
	j := Joining{Name: a.Name, Members: len(a.Others) + 1, TLSFlags: []string{}, Command: []string{"coordinator", "--name", a.Name, "--data-dir", "coordinator-data-" + a.Name}}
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
	if quota > 0 && quota != DefaultQuota {
		j.flag("--quota-backend-bytes", strconv.FormatInt(quota, 10))
	}
	if records.Under(prefix).Prefix() != records.DefaultPrefix {
		j.flag("--prefix", prefix)
	}
	return j
}

func (j *Joining) flag(name, value string) { j.Command = append(j.Command, name, value) }

func (j *Joining) listen(kind listen.Kind, flag string, u *url.URL) {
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
