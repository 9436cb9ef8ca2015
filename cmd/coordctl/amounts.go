package main

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// readable spells a total for a table. A share of memory is rounded, to 3.3Gi say, where its exact spelling has a dozen digits.
func readable(total model.Total) string {
	const longestExact, leastRounded = 5, 1 << 20
	units, exact := total.Float(), total.String()
	if units < leastRounded {
		return strconv.FormatFloat(units, 'f', -1, 64)
	} else if len(exact) <= longestExact {
		return exact
	}
	prefixes := "MGTPE"
	for units /= leastRounded; units >= 1024 && len(prefixes) > 1; units /= 1024 {
		prefixes = prefixes[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(units, 'f', 1, 64), ".0") + prefixes[:1] + "i"
}

// everyTotal lists the resources of which there is none too.
func everyTotal(totals model.Totals) string {
	texts := make(map[string]string, len(totals))
	for name, total := range totals {
		texts[name] = readable(total)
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
	for _, pool := range poolsOf(values) {
		if text := describe(values[pool]); text != "" && pool == model.DefaultPool {
			texts = append(texts, text)
		} else if text != "" {
			texts = append(texts, text+" in pool "+pool)
		}
	}
	return strings.Join(texts, "; ")
}

// poolsOf puts the default pool first, and the others by name.
func poolsOf[V any](values map[string]V) []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(pool string) bool { return pool == model.DefaultPool })
	return slices.Insert(others, 0, model.DefaultPool)
}
