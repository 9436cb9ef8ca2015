package main

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
)

func TestCommandForAMemberOnAnotherMachine(t *testing.T) {
	steps := admin.Admission{
		Newcomer: admin.Newcomer{Name: "b", PeerURL: &url.URL{Scheme: "http", Host: "[2001:db8::2]:2380"}, ClientURL: &url.URL{Scheme: "https", Host: "b.example:2379"}},
		Others:   []admin.Member{{Name: "a", PeerURLs: []string{"http://a.example:2380"}, ClientURLs: []string{"https://a.example:2379"}, Quota: admin.DefaultQuota}},
	}.Joining("/it's $mine/")
	require.Equal(t, `start it, with no data in its folder:

  coordinator --name b --data-dir coordinator-data-b --listen-client-urls https://0.0.0.0:2379 --advertise-client-urls https://b.example:2379`+
		` --listen-peer-urls 'http://[2001:db8::2]:2380' --listen-insecurely peers --initial-cluster 'a=http://a.example:2380,b=http://[2001:db8::2]:2380'`+
		` --initial-cluster-state existing --prefix '/it'\''s $mine/'

Add its own --cert-file, --key-file, and the other TLS flags that the running members have.
Give workers and coordctl --endpoints https://a.example:2379,https://b.example:2379
Two members outlast the loss of neither, so add a third next.
`, describeJoining(steps))
}
