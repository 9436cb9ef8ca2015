package records

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Pages list partitions in groups that share everything else, which most do.

type grantRecord struct {
	Header
	Incarnation model.Incarnation `json:"incarnation"`
	Token       model.Token       `json:"token"`
	Grants      []grantGroup      `json:"grants"`
}

type grantGroup struct {
	model.Grant
	Partitions []string `json:"partitions"`
}

type reportRecord struct {
	Header
	Incarnation model.Incarnation `json:"incarnation"`
	Seen        model.Token       `json:"seen"`
	Holdings    []holdingGroup    `json:"holdings"`
}

type holdingGroup struct {
	model.Holding
	Partitions []string `json:"partitions"`
}

// group collects the items that are equal but for their partition.
func group[Item comparable, Group any](items []Item, partition func(*Item) *string, join func(Item, []string) Group) []Group {
	var (
		shared     []Item
		partitions [][]string
		index      = map[Item]int{}
		at         int
	)
	for _, item := range items {
		name := *partition(&item)
		*partition(&item) = ""
		if len(shared) == 0 || shared[at] != item {
			var found bool
			if at, found = index[item]; !found {
				at, index[item] = len(shared), len(shared)
				shared, partitions = append(shared, item), append(partitions, nil)
			}
		}
		partitions[at] = append(partitions[at], name)
	}
	groups := make([]Group, len(shared))
	for i := range groups {
		groups[i] = join(shared[i], partitions[i])
	}
	return groups
}

// EncodePage gives the value of a GrantPage.
func EncodePage(page model.Page) []byte {
	return Encode(&grantRecord{Incarnation: page.Incarnation, Token: page.Token, Grants: group(page.Grants,
		func(g *model.Grant) *string { return &g.Partition },
		func(g model.Grant, partitions []string) grantGroup { return grantGroup{g, partitions} },
	)})
}

// EncodeReport gives the value of a ReportPage.
func EncodeReport(report model.Report) []byte {
	return Encode(&reportRecord{Incarnation: report.Incarnation, Seen: report.Seen, Holdings: group(report.Holdings,
		func(h *model.Holding) *string { return &h.Partition },
		func(h model.Holding, partitions []string) holdingGroup { return holdingGroup{h, partitions} },
	)})
}

// DecodePage reads a GrantPage.
func DecodePage(key Key, value []byte) (model.Page, error) {
	var record grantRecord
	if err := Decode(value, &record); err != nil {
		return model.Page{}, err
	}
	page := model.Page{PageID: key.PageID(), Incarnation: record.Incarnation, Token: record.Token}
	for _, g := range record.Grants {
		if err := validateTerms(g.Terms); err != nil {
			return model.Page{}, err
		}
		page.Grants = slices.Grow(page.Grants, len(g.Partitions))
		for _, g.Partition = range g.Partitions {
			page.Grants = append(page.Grants, g.Grant)
		}
	}
	return page, cmp.Or(validateToken(page.Token, maxToken), validateIncarnation(page.Incarnation))
}

// MaxErrorLength is the most characters of a handler's error that a report carries.
const MaxErrorLength = 300

// DecodeReport reads a ReportPage.
func DecodeReport(key Key, value []byte) (model.Report, error) {
	var record reportRecord
	if err := Decode(value, &record); err != nil {
		return model.Report{}, err
	}
	report := model.Report{PageID: key.PageID(), Incarnation: record.Incarnation, Seen: record.Seen}
	for _, h := range record.Holdings {
		if err := cmp.Or(validateTerms(h.Terms), validateState(h.State), model.ValidateLoad(h.Load)); err != nil {
			return model.Report{}, err
		}
		if len(h.Error) > MaxErrorLength {
			h.Error = fmt.Sprintf("%.*s", MaxErrorLength, h.Error)
		}
		report.Holdings = slices.Grow(report.Holdings, len(h.Partitions))
		for _, h.Partition = range h.Partitions {
			report.Holdings = append(report.Holdings, h.Holding)
		}
	}
	return report, validateIncarnation(report.Incarnation)
}

func validateTerms(terms model.Terms) error {
	if terms.Replica < 0 || terms.Replica >= model.MaxReplicasPerPartition {
		return fmt.Errorf("replica %d is out of range", terms.Replica)
	}
	return cmp.Or(terms.Role.Validate(), model.ValidateName(terms.Set), validateToken(terms.Token, maxToken))
}

func validateState(state model.State) error {
	switch state {
	case model.Starting, model.Ready, model.Stopping, model.Failed, model.Lost:
		return nil
	}
	return fmt.Errorf("state %.32q is unknown", state)
}

func validateIncarnation(incarnation model.Incarnation) error {
	if incarnation <= 0 {
		return errors.New("incarnation is missing")
	}
	return nil
}
