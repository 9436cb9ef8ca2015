//go:build unix

package process

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// Linux refuses a variable of over 128 KiB, and may refuse an environment of that size.
// A task's own group can take this much, and all groups as much again.
const maxPeersBytes = 48 << 10

// peerLists spells each reading of a gang's peers once, for all the commands that share it.
type peerLists struct {
	mu    sync.Mutex
	inUse map[*worker.Peers]*peerList
}

type peerList struct {
	// byGroup has the addresses, between commas, of each group that a variable can carry.
	byGroup map[string]string
	// variables has one for each group, or else names the file.
	variables []string
	file      string
	users     int
}

// describe gives the variables for a task of a group. They hold good until done is called.
func (ls *peerLists) describe(peers *worker.Peers, group string) (environ []string, done func(), err error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	list := ls.inUse[peers]
	if list == nil {
		if list, err = newPeerList(peers); err != nil {
			return nil, nil, fmt.Errorf("write the list of peers: %w", err)
		}
		ls.inUse[peers] = list
	}
	list.users++
	if own, fits := list.byGroup[group]; fits {
		environ = []string{"COORD_PEERS=" + own}
	}
	return append(environ, list.variables...), func() { ls.release(peers) }, nil
}

func (ls *peerLists) release(peers *worker.Peers) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	list := ls.inUse[peers]
	if list.users--; list.users == 0 {
		delete(ls.inUse, peers)
		if list.file != "" {
			_ = os.Remove(list.file) // a command may have
		}
	}
}

func newPeerList(peers *worker.Peers) (list *peerList, err error) {
	list = &peerList{byGroup: map[string]string{}}
	groups, names, size := peers.Groups(), map[string]bool{}, 0
	for _, group := range groups {
		addresses := peers.Of(group)
		joined := strings.Join(addresses, ",")
		if len(joined) > maxPeersBytes || slices.ContainsFunc(addresses, func(address string) bool { return strings.Contains(address, ",") }) {
			continue
		}
		name := "COORD_PEERS_" + model.VariableName(group)
		list.byGroup[group], names[name] = joined, true
		list.variables = append(list.variables, name+"="+joined)
		size += len(name) + len(joined) + len("=\x00")
	}
	if len(names) < len(groups) || size > maxPeersBytes {
		list.file, err = writePeers(peers)
		list.variables = []string{"COORD_PEER_FILE=" + list.file}
	}
	return list, err
}

// writePeers makes a file with a line GROUP INDEX ADDRESS for each peer that has one.
func writePeers(peers *worker.Peers) (path string, err error) {
	file, err := os.CreateTemp("", "coord-peers-")
	if err != nil {
		return "", err
	}
	lines := bufio.NewWriter(file)
	for _, group := range peers.Groups() {
		for index, address := range peers.Of(group) {
			if address != "" {
				fmt.Fprintln(lines, group, index, address)
			}
		}
	}
	if err = cmp.Or(lines.Flush(), file.Close()); err != nil {
		_ = os.Remove(file.Name()) // the first error says more
	}
	return file.Name(), err
}
