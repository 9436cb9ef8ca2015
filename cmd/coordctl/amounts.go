package main

import (
	"strings"

	"github.com/coordinator/coordinator/model"
)

// everyTotal lists the resources of which there is none too.
func everyTotal(totals model.Totals) string {
	texts := make(map[string]string, len(totals))
	for name, total := range totals {
		texts[name] = total.Readable()
	}
	return pairs(texts)
}

// someTotals leaves out the resources of which there is none.
func someTotals(totals model.Totals) string {
	some := model.Totals{}
	for name, total := range totals {
		if !total.IsZero() {
			some[name] = total
		}
	}
	return everyTotal(some)
}

func bound(resources model.Resources) string {
	totals := make(model.Totals, len(resources))
	for name, amount := range resources {
		totals[name] = model.TotalOf(amount, 1)
	}
	return everyTotal(totals)
}

// byPool joins what is said of several pools, and names each but the default.
func byPool[V model.Totals | model.Resources](values map[string]V, describe func(V) string) string {
	var texts []string
	for _, pool := range model.PoolsOf(values) {
		if text := describe(values[pool]); text != "" && pool == model.DefaultPool {
			texts = append(texts, text)
		} else if text != "" {
			texts = append(texts, text+" in pool "+pool)
		}
	}
	return strings.Join(texts, "; ")
}
