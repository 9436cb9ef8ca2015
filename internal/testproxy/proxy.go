// Package testproxy stands between a test's own processes on loopback, and breaks the link on demand.
package testproxy

import (
	"bytes"
	"net"
	"strings"
	"sync"
	"testing"
)

// A Proxy forwards TCP connections until its test ends.
type Proxy struct {
	// URL is where clients reach the proxy.
	URL string

	target string
	mu     sync.Mutex
	links  map[*link]bool
	// held keeps back what clients send, and what the target answers.
	held    [2]bool
	refused func(greeting []byte) bool
}

type link struct {
	ends     [2]net.Conn
	greeting []byte
	unsent   [2][]byte
}

const (
	fromClient = iota
	fromTarget
)

// Start forwards a new port to a URL.
func Start(tb testing.TB, target string) *Proxy {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	p := &Proxy{URL: "http://" + listener.Addr().String(), target: strings.TrimPrefix(target, "http://"), links: map[*link]bool{}}
	tb.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

// Cut closes every connection, and refuses new ones.
func (p *Proxy) Cut() { p.CutIf("") }

// CutIf is Cut for the connections whose first bytes hold a marker.
func (p *Proxy) CutIf(marker string) {
	p.set([2]bool{}, func(greeting []byte) bool { return bytes.Contains(greeting, []byte(marker)) })
}

// Freeze keeps connections open, and holds back all that is sent on them.
func (p *Proxy) Freeze() { p.set([2]bool{true, true}, nil) }

// HoldRequests holds back what clients send, and lets the target's answers and events through.
func (p *Proxy) HoldRequests() { p.set([2]bool{fromClient: true}, nil) }

// HoldAnswers lets requests through, and holds back the answers.
func (p *Proxy) HoldAnswers() { p.set([2]bool{fromTarget: true}, nil) }

// Mend delivers what was held back, and forwards as usual.
func (p *Proxy) Mend() { p.set([2]bool{}, nil) }

func (p *Proxy) set(held [2]bool, refused func([]byte) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held, p.refused = held, refused
	for l := range p.links {
		if refused != nil && refused(l.greeting) {
			l.close()
		}
		p.flush(l)
	}
}

func (l *link) close() {
	_ = l.ends[fromClient].Close()
	_ = l.ends[fromTarget].Close()
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	greeting := make([]byte, 4096)
	n, err := client.Read(greeting)
	if err != nil {
		return
	}
	target, err := net.Dial("tcp", p.target) //nolint:noctx // loopback answers at once
	if err != nil {
		return
	}
	l := &link{ends: [2]net.Conn{client, target}, greeting: greeting[:n]}
	p.mu.Lock()
	refused := p.refused != nil && p.refused(l.greeting)
	p.links[l] = true
	p.mu.Unlock()
	if !refused {
		go p.forward(l, fromTarget, nil)
		p.forward(l, fromClient, l.greeting)
	}
	l.close()
	p.mu.Lock()
	delete(p.links, l)
	p.mu.Unlock()
}

// forward reads on while the link is held, so that Holds can see what waits.
func (p *Proxy) forward(l *link, from int, data []byte) {
	for buffer := make([]byte, 32<<10); ; {
		p.mu.Lock()
		l.unsent[from] = append(l.unsent[from], data...)
		p.flush(l)
		p.mu.Unlock()
		n, err := l.ends[from].Read(buffer)
		if err != nil {
			l.close()
			return
		}
		data = buffer[:n]
	}
}

func (p *Proxy) flush(l *link) {
	for from, data := range l.unsent {
		if !p.held[from] && len(data) > 0 {
			_, _ = l.ends[1-from].Write(data) // the reader of that end sees that it has closed
			l.unsent[from] = nil
		}
	}
}

// Holds reports whether a request with some text in it is being held back.
func (p *Proxy) Holds(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		if bytes.Contains(l.unsent[fromClient], []byte(text)) {
			return true
		}
	}
	return false
}
