package records

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

type taskPageRecord struct {
	Header
	Incarnation model.Incarnation `json:"incarnation"`
	Token       model.Token       `json:"token"`
	Grants      []taskGrantGroup  `json:"grants"`
	Labels      map[string]string `json:"labels,omitempty"`
}

func (r *taskPageRecord) Validate() error {
	return cmp.Or(validateToken(r.Token, maxToken), validateIncarnation(r.Incarnation))
}

type taskGrantGroup struct {
	model.TaskTerms
	Indexes []int `json:"indexes"`
	// Devices has an entry for each index, if any has devices.
	Devices []model.Devices `json:"devices,omitempty"`
}

// EncodeTaskPage gives the value of a TaskPage.
func EncodeTaskPage(page model.TaskPage) []byte {
	groups := groupBy(len(page.Grants), func(i int, terms *model.TaskTerms) { *terms = page.Grants[i].TaskTerms })
	record := taskPageRecord{Incarnation: page.Incarnation, Token: page.Token, Labels: page.Labels}
	record.Grants = layOut(groups, func(i int) int { return page.Grants[i].Index }, func(terms model.TaskTerms, indexes []int) taskGrantGroup {
		return taskGrantGroup{TaskTerms: terms, Indexes: indexes}
	})
	if slices.ContainsFunc(page.Grants, func(g model.TaskGrant) bool { return len(g.Devices) > 0 }) {
		for at, devices := range column(groups, func(i int) model.Devices { return page.Grants[i].Devices }) {
			if len(devices[0]) > 0 { // tasks that share their terms need the same resources
				record.Grants[at].Devices = devices
			}
		}
	}
	return Encode(&record)
}

// DecodeTaskPage reads a TaskPage.
func DecodeTaskPage(key Key, value []byte) (model.TaskPage, error) {
	var record taskPageRecord
	if err := Decode(value, &record); err != nil {
		return model.TaskPage{}, err
	}
	page := model.TaskPage{PageID: key.PageID(), Incarnation: record.Incarnation, Token: record.Token, Labels: record.Labels}
	for _, group := range record.Grants {
		if err := group.validate(); err != nil {
			return model.TaskPage{}, err
		}
		for i, index := range group.Indexes {
			grant := model.TaskGrant{TaskTerms: group.TaskTerms, Index: index}
			if len(group.Devices) > 0 {
				grant.Devices = group.Devices[i]
			}
			page.Grants = append(page.Grants, grant)
		}
	}
	return page, nil
}

func (g *taskGrantGroup) validate() error {
	switch {
	case g.Work == nil:
		return errors.New("a grant names no job")
	case len(g.Devices) > 0 && len(g.Devices) != len(g.Indexes):
		return fmt.Errorf("there are %d lists of devices for %d tasks", len(g.Devices), len(g.Indexes))
	}
	for _, devices := range g.Devices {
		if err := devices.Validate(); err != nil {
			return err
		}
	}
	return cmp.Or(g.Validate(), validateTasks(g.GroupID, g.Indexes, g.Token), validateToken(g.Withdrawn, maxToken))
}

func validateTasks(group model.GroupID, indexes []int, token model.Token) error {
	for _, index := range indexes {
		if index < 0 || index >= model.MaxTasksPerJob {
			return fmt.Errorf("index %d is out of range", index)
		}
	}
	return cmp.Or(group.Validate(), model.ValidateName(group.Group), validateToken(token, maxToken))
}
