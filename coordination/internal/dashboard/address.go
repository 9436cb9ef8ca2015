package dashboard

import (
	"cmp"
	"maps"
	"net/url"
	"strconv"
	"strings"
)

// An address is a page's, relative to any other's. Names go in the query, where no text has a meaning.
type address struct {
	Path  string
	query url.Values
}

func addressOf(u *url.URL) address { return address{strings.TrimPrefix(u.Path, "/"), u.Query()} }

// link makes an address from a path, and keys and values in turn.
func link(path string, pairs ...string) address { return address{Path: path}.With(pairs...) }

func named(path, name string) address { return link(path, "name", name) }

func (a address) Get(key string) string { return a.query.Get(key) }

// With sets keys to values, or leaves out those whose value is empty. A list goes back to its first page.
func (a address) With(pairs ...string) address {
	query := url.Values{}
	maps.Copy(query, a.query)
	query.Del("page")
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Del(pairs[i]); pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return address{a.Path, query}
}

// Kept is what a filter's form must send again.
func (a address) Kept() map[string]string {
	kept := map[string]string{}
	for key := range a.With("q", "").query {
		kept[key] = a.Get(key)
	}
	return kept
}

func (a address) String() string {
	if len(a.query) == 0 {
		return cmp.Or(a.Path, "./")
	}
	return a.Path + "?" + a.query.Encode()
}

// number keeps what is given for a key within bounds, and has a default for what is not a number.
func (a address) number(key string, otherwise, least, most int) int {
	n, err := strconv.Atoi(a.Get(key))
	if err != nil {
		n = otherwise
	}
	return max(least, min(n, most))
}

// matcher reports whether any of some texts has what was typed in the filter, in any case.
func (a address) matcher() func(texts ...string) bool {
	typed := strings.ToLower(strings.TrimSpace(a.Get("q")))
	return func(texts ...string) bool {
		for _, text := range texts {
			if typed == "" || strings.Contains(strings.ToLower(text), typed) {
				return true
			}
		}
		return false
	}
}

// A choice is one of the values that a key may have.
type choice struct {
	Label  string
	Link   address
	Chosen bool
	// Count is how many it leads to, if it is a filter.
	Count *int
}

func (a address) choices(key, chosen string, values []string) (all []choice) {
	for _, value := range values {
		all = append(all, choice{Label: cmp.Or(value, "all"), Link: a.With(key, value), Chosen: value == chosen})
	}
	return all
}

// filters offers the values of a key that some have, and all.
func (a address) filters(key string, values []string, counts map[string]int) []choice {
	total := 0
	all := []choice{{Label: "all", Link: a.With(key, ""), Chosen: a.Get(key) == "", Count: &total}}
	for _, value := range values {
		if total += counts[value]; counts[value] > 0 || a.Get(key) == value {
			all = append(all, choice{Label: value, Link: a.With(key, value), Chosen: a.Get(key) == value, Count: new(counts[value])})
		}
	}
	return all
}
