package records

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A GrantRecord is a GrantPage as it is stored. Reading it in groups is cheaper than DecodePage.
type GrantRecord struct {
	Header
	Incarnation model.Incarnation `json:"incarnation"`
	Token       model.Token       `json:"token"`
	Grants      []GrantGroup      `json:"grants"`
}

// A GrantGroup is the grants that are equal but for their partition.
type GrantGroup struct {
	model.Grant
	Partitions []string `json:"partitions"`
	// From has one for each partition, in place of the origin's. A new worker's come from all the others, so they would split every group.
	From []string `json:"from,omitempty"`
}

// Validate checks the page and the terms of its grants.
func (r *GrantRecord) Validate() error {
	for i := range r.Grants {
		if err := r.Grants[i].validate(); err != nil {
			return err
		}
	}
	return cmp.Or(validateToken(r.Token, maxToken), validateIncarnation(r.Incarnation))
}

func (g *GrantGroup) validate() error {
	if size := g.Params.Bytes(); size > 2*model.MaxParamsBytes { // the set's, and the partition's
		return fmt.Errorf("params take %d bytes", size)
	}
	return cmp.Or(validateTerms(g.Terms), validatePartitions(g.Partitions), validateToken(g.Withdrawn, maxToken), g.validateOrigin())
}

func (g *GrantGroup) validateOrigin() error {
	if g.Origin == (model.Origin{}) && len(g.From) == 0 {
		return nil
	} else if len(g.From) > 0 && len(g.From) != len(g.Partitions) {
		return fmt.Errorf("%d partitions come from %d workers", len(g.Partitions), len(g.From))
	}
	err := cmp.Or(g.Origin.Validate(), validateToken(g.Origin.At, maxToken))
	for _, from := range g.From {
		err = cmp.Or(err, model.Origin{From: from}.Validate())
	}
	return err
}

func validatePartitions(names []string) error {
	for _, name := range names {
		if err := model.ValidatePartitionName(name); err != nil {
			return fmt.Errorf("a partition's name %w", err)
		}
	}
	return nil
}

// Len is the number of grants.
func (r *GrantRecord) Len() (grants int) {
	for i := range r.Grants {
		grants += len(r.Grants[i].Partitions)
	}
	return grants
}

// EncodePage gives the value of a GrantPage.
func EncodePage(page model.Page) []byte {
	moved := false
	groups := groupBy(len(page.Grants), func(i int, g *model.Grant) {
		*g, moved = page.Grants[i], moved || page.Grants[i].Origin.From != ""
		g.Partition, g.Origin.From = "", ""
	})
	record := GrantRecord{Incarnation: page.Incarnation, Token: page.Token}
	record.Grants = layOut(groups, func(i int) string { return page.Grants[i].Partition }, func(g model.Grant, partitions []string) GrantGroup {
		return GrantGroup{Grant: g, Partitions: partitions}
	})
	if moved {
		for at, from := range column(groups, func(i int) string { return page.Grants[i].Origin.From }) {
			if group := &record.Grants[at]; slices.ContainsFunc(from, func(other string) bool { return other != from[0] }) {
				group.From = from
			} else {
				group.Origin.From = from[0]
			}
		}
	}
	return Encode(&record)
}

// DecodePage reads a GrantPage.
func DecodePage(key Key, value []byte) (model.Page, error) {
	var record GrantRecord
	if err := Decode(value, &record); err != nil {
		return model.Page{}, err
	}
	page := model.Page{PageID: key.PageID(), Incarnation: record.Incarnation, Token: record.Token}
	page.Grants = slices.Grow(page.Grants, record.Len())
	for _, g := range record.Grants {
		for i, partition := range g.Partitions {
			if g.Partition = partition; len(g.From) > 0 {
				g.Origin.From = g.From[i]
			}
			page.Grants = append(page.Grants, g.Grant)
		}
	}
	return page, nil
}

func validateTerms(terms model.Terms) error {
	if terms.Replica < 0 || terms.Replica >= model.MaxReplicasPerPartition {
		return fmt.Errorf("replica %d is out of range", terms.Replica)
	} else if terms.Token == 0 {
		return errors.New("a token is missing")
	}
	return cmp.Or(terms.Role.Validate(), model.ValidateName(terms.Set), validateToken(terms.Token, maxToken))
}

func validateIncarnation(incarnation model.Incarnation) error {
	if incarnation <= 0 {
		return errors.New("incarnation is missing")
	}
	return nil
}
