package admin

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

// These URLs are only judged. Nothing dials them.
func TestNewcomerMustBeAbleToReachItsPeers(t *testing.T) {
	check := func(first, peer string) error {
		return Admission{
			Newcomer{Name: "b", PeerURL: &url.URL{Scheme: "http", Host: peer}, ClientURL: &url.URL{Scheme: "http", Host: "b.example:2379"}},
			[]Member{{Name: "a", Votes: true, PeerURLs: []string{"http://" + first}}},
		}.check()
	}
	require.NoError(t, check("a.example:2380", "b.example:2380"))
	require.ErrorContains(t, check("127.0.0.1:2380", "b.example:2380"), "to move a, restart it with other --listen-peer-urls")
	require.ErrorContains(t, check("a.example:2380", "localhost:2380"), "on loopback or neither")
	require.ErrorContains(t, check("a.example:2380", "a.example:2380"), "has the address a.example:2380 already")
}
