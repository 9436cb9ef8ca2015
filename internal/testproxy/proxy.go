// Package testproxy stands between a test's own processes on loopback, and breaks the link on demand.
package testproxy

import (
	"bytes"
	"net"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Proxy forwards TCP connections until its test ends.
type Proxy struct {
	// URL is where clients reach the proxy.
	URL string

	target string
	mu     sync.Mutex
	links  map[*link]bool
	fault
}

type fault struct {
	// held keeps back what clients send, and what the target answers.
	held    [2]bool
	delay   time.Duration
	refused func(greeting []byte) bool
}

type link struct {
	ends     [2]net.Conn
	greeting []byte
	unsent   [2][]chunk
	ended    bool // one of its ends has closed
	// changed is for any change to those, or to the fault.
	changed *sync.Cond
}

type chunk struct {
	data []byte
	due  time.Time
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
	p.set(fault{refused: func(greeting []byte) bool { return bytes.Contains(greeting, []byte(marker)) }})
}

// Freeze keeps connections open, and holds back all that is sent on them.
func (p *Proxy) Freeze() { p.set(fault{held: [2]bool{true, true}}) }

// HoldRequests holds back what clients send, and lets the target's answers and events through.
func (p *Proxy) HoldRequests() { p.set(fault{held: [2]bool{fromClient: true}}) }

// HoldAnswers lets requests through, and holds back the answers.
func (p *Proxy) HoldAnswers() { p.set(fault{held: [2]bool{fromTarget: true}}) }

// Delay makes all that is sent, either way, arrive later.
func (p *Proxy) Delay(by time.Duration) { p.set(fault{delay: by}) }

// Mend delivers what was held back, and forwards as usual.
func (p *Proxy) Mend() { p.set(fault{}) }

func (p *Proxy) set(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = f
	for l := range p.links {
		if p.refuses(l) {
			l.close()
		}
		l.changed.Broadcast()
	}
}

func (f fault) refuses(l *link) bool { return f.refused != nil && f.refused(l.greeting) }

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
	l := &link{ends: [2]net.Conn{client, target}, greeting: greeting[:n], changed: sync.NewCond(&p.mu)}
	p.mu.Lock()
	refused := p.refuses(l)
	p.links[l] = true
	p.mu.Unlock()
	if !refused {
		go p.receive(l, fromClient, l.greeting)
		go p.receive(l, fromTarget, nil)
		var senders sync.WaitGroup
		senders.Go(func() { p.send(l, fromTarget) })
		p.send(l, fromClient)
		senders.Wait()
	}
	l.close()
	p.mu.Lock()
	delete(p.links, l)
	p.mu.Unlock()
}

// receive reads on while the link is held, so that Holds can see what waits.
func (p *Proxy) receive(l *link, from int, data []byte) {
	for buffer, ended := make([]byte, 32<<10), false; ; {
		p.mu.Lock()
		if l.ended = l.ended || ended; len(data) > 0 {
			l.unsent[from] = append(l.unsent[from], chunk{bytes.Clone(data), time.Now().Add(p.delay)})
		}
		l.changed.Broadcast()
		p.mu.Unlock()
		if ended {
			return
		}
		n, err := l.ends[from].Read(buffer)
		data, ended = buffer[:n], err != nil
	}
}

// send returns once the link has ended and all that is not held back is sent. It writes without the lock, since the reader may be paused.
func (p *Proxy) send(l *link, from int) {
	for next, more := p.take(l, from); more; next, more = p.take(l, from) {
		time.Sleep(time.Until(next.due))
		_, _ = l.ends[1-from].Write(next.data) // the reader of that end sees that it has closed
	}
	_ = l.ends[1-from].Close()
}

func (p *Proxy) take(l *link, from int) (next chunk, more bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.held[from] || len(l.unsent[from]) == 0 {
		if l.ended {
			return next, false
		}
		l.changed.Wait()
	}
	next, l.unsent[from] = l.unsent[from][0], l.unsent[from][1:]
	return next, true
}

// Holds reports whether a request with some text in it is being held back.
func (p *Proxy) Holds(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		var waiting []byte
		for _, c := range l.unsent[fromClient] {
			waiting = append(waiting, c.data...)
		}
		if bytes.Contains(waiting, []byte(text)) {
			return true
		}
	}
	return false
}
