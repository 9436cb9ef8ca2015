// Package client sends each request to the primary of its key's partition, and tries again until one answers.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/coordinator/coordinator/coordination/router"
)

// Set is the name of the service's partition set.
const Set = "kv"

const (
	attemptTimeout = 2 * time.Second
	retryPause     = 200 * time.Millisecond
)

// Errors that another attempt would not mend.
var (
	ErrNotFound = errors.New("no such key")
	ErrInvalid  = errors.New("invalid request")
)

// A Client is safe for concurrent use.
type Client struct {
	// Routes follows Set.
	Routes *router.Router
}

// Put returns nil once the value is durable. An attempt that timed out may still take effect later.
func (c Client) Put(ctx context.Context, key string, value []byte) error {
	_, err := c.do(ctx, http.MethodPut, key, value)
	return err
}

// Get returns a key's value, or ErrNotFound.
func (c Client) Get(ctx context.Context, key string) ([]byte, error) {
	return c.do(ctx, http.MethodGet, key, nil)
}

func (c Client) do(ctx context.Context, method, key string, body []byte) ([]byte, error) {
	partition, ok := c.Routes.Partition(key)
	if !ok {
		return nil, fmt.Errorf("there is no partition set %q, or it has no partitions", Set)
	}
	for {
		primary, err := c.Routes.WaitPrimary(ctx, partition, 0)
		if err != nil {
			return nil, err
		}
		answer, err := attempt(ctx, method, URL(primary.Address, partition, key), body)
		if err == nil || errors.Is(err, ErrNotFound) || errors.Is(err, ErrInvalid) {
			return answer, err
		}
		// Go on as soon as there is a successor. If none comes, the same primary may have recovered.
		pause, cancel := context.WithTimeout(ctx, retryPause)
		_, _ = c.Routes.WaitPrimary(pause, partition, primary.Token)
		cancel()
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%w; worker %s: %w", context.Cause(ctx), primary.Worker, err)
		}
	}
}

// URL is where a worker serves a key.
func URL(address, partition, key string) string {
	query := url.Values{"partition": {partition}, "key": {key}}
	return (&url.URL{Scheme: "http", Host: address, Path: "/kv", RawQuery: query.Encode()}).String()
}

func attempt(ctx context.Context, method, target string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch response.StatusCode {
	case http.StatusOK:
		return answer, err
	case http.StatusNotFound:
		return nil, ErrNotFound
	case http.StatusBadRequest:
		return nil, fmt.Errorf("%w: %q", ErrInvalid, bytes.TrimSpace(answer))
	default:
		return nil, fmt.Errorf("%s: %q", response.Status, bytes.TrimSpace(answer))
	}
}
