package records

import (
	"cmp"
	"errors"
	"fmt"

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
	groups, equipped := newGrouping[model.TaskTerms](len(page.Grants)), false
	for i := range page.Grants {
		groups.add(&page.Grants[i].TaskTerms)
		equipped = equipped || len(page.Grants[i].Devices) > 0
	}
	record := taskPageRecord{Incarnation: page.Incarnation, Token: page.Token, Labels: page.Labels, Grants: make([]taskGrantGroup, len(groups.shared))}
	for at, indexes := range column(&groups, func(i int) int { return page.Grants[i].Index }) {
		record.Grants[at] = taskGrantGroup{TaskTerms: groups.shared[at], Indexes: indexes}
	}
	if equipped {
		for at, devices := range column(&groups, func(i int) model.Devices { return page.Grants[i].Devices }) {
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

type taskReportRecord struct {
	Header
	Incarnation model.Incarnation  `json:"incarnation"`
	Seen        model.Token        `json:"seen"`
	Holdings    []taskHoldingGroup `json:"holdings"`
}

func (r *taskReportRecord) Validate() error { return validateIncarnation(r.Incarnation) }

type taskHoldingGroup struct {
	model.TaskHolding
	Indexes []int `json:"indexes"`
}

// EncodeTaskReport gives the value of a TaskReport.
func EncodeTaskReport(report model.TaskReport) []byte {
	groups := newGrouping[model.TaskHolding](len(report.Holdings))
	for _, h := range report.Holdings {
		h.Index = 0
		groups.add(&h)
	}
	record := taskReportRecord{Incarnation: report.Incarnation, Seen: report.Seen, Holdings: make([]taskHoldingGroup, len(groups.shared))}
	for at, indexes := range column(&groups, func(i int) int { return report.Holdings[i].Index }) {
		record.Holdings[at] = taskHoldingGroup{groups.shared[at], indexes}
	}
	return Encode(&record)
}

// DecodeTaskReport reads a TaskReport.
func DecodeTaskReport(key Key, value []byte) (model.TaskReport, error) {
	var record taskReportRecord
	if err := Decode(value, &record); err != nil {
		return model.TaskReport{}, err
	}
	report := model.TaskReport{PageID: key.PageID(), Incarnation: record.Incarnation, Seen: record.Seen}
	for _, h := range record.Holdings {
		err := validateTasks(h.GroupID, h.Indexes, h.Token)
		if h.State != model.Succeeded {
			err = cmp.Or(err, validateState(h.State))
		}
		if err != nil {
			return model.TaskReport{}, err
		}
		h.Error = shorten(h.Error)
		for _, h.Index = range h.Indexes {
			report.Holdings = append(report.Holdings, h.TaskHolding)
		}
	}
	return report, nil
}
