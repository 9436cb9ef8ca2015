package records

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

type reportRecord struct {
	Header
	Incarnation model.Incarnation `json:"incarnation"`
	Seen        model.Token       `json:"seen"`
	Holdings    []holdingGroup    `json:"holdings"`
}

func (r *reportRecord) Validate() error { return validateIncarnation(r.Incarnation) }

type holdingGroup struct {
	model.Holding
	Partitions []string `json:"partitions"`
	// Loads has one for each partition, in place of the group's. No two are alike, so they would split every group.
	Loads []float64 `json:"loads,omitempty"`
}

// EncodeReport gives the value of a ReportPage.
func EncodeReport(report model.Report) []byte {
	loaded := false
	groups := groupBy(len(report.Holdings), func(i int, h *model.Holding) {
		*h, loaded = report.Holdings[i], loaded || report.Holdings[i].Load != 0
		h.Partition, h.Load = "", 0
	})
	record := reportRecord{Incarnation: report.Incarnation, Seen: report.Seen}
	record.Holdings = layOut(groups, func(i int) string { return report.Holdings[i].Partition }, func(h model.Holding, partitions []string) holdingGroup {
		return holdingGroup{Holding: h, Partitions: partitions}
	})
	if loaded {
		for at, loads := range column(groups, func(i int) float64 { return report.Holdings[i].Load }) {
			record.Holdings[at].Loads = loads
		}
	}
	return Encode(&record)
}

// MaxErrorLength is the most characters of a handler's error that a report carries.
const MaxErrorLength = 300

func shorten(failure string) string {
	if len(failure) > MaxErrorLength {
		return fmt.Sprintf("%.*s", MaxErrorLength, failure)
	}
	return failure
}

// DecodeReport reads a ReportPage.
func DecodeReport(key Key, value []byte) (model.Report, error) {
	var record reportRecord
	if err := Decode(value, &record); err != nil {
		return model.Report{}, err
	}
	holdings := 0
	for i := range record.Holdings {
		if err := record.Holdings[i].validate(); err != nil {
			return model.Report{}, err
		}
		holdings += len(record.Holdings[i].Partitions)
	}
	report := model.Report{PageID: key.PageID(), Incarnation: record.Incarnation, Seen: record.Seen}
	report.Holdings = slices.Grow(report.Holdings, holdings)
	for _, h := range record.Holdings {
		h.Error = shorten(h.Error)
		for i, partition := range h.Partitions {
			if h.Partition = partition; len(h.Loads) > 0 {
				h.Load = h.Loads[i]
			}
			report.Holdings = append(report.Holdings, h.Holding)
		}
	}
	return report, nil
}

func (h *holdingGroup) validate() error {
	if len(h.Loads) > 0 && len(h.Loads) != len(h.Partitions) {
		return fmt.Errorf("there are %d loads for %d partitions", len(h.Loads), len(h.Partitions))
	}
	err := model.ValidateLoad(h.Load)
	for _, load := range h.Loads {
		err = cmp.Or(err, model.ValidateLoad(load))
	}
	if err != nil {
		return fmt.Errorf("a load %w", err)
	}
	return cmp.Or(validateTerms(h.Terms), validatePartitions(h.Partitions), validateState(h.State))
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
	groups := groupBy(len(report.Holdings), func(i int, h *model.TaskHolding) {
		*h = report.Holdings[i]
		h.Index = 0
	})
	record := taskReportRecord{Incarnation: report.Incarnation, Seen: report.Seen}
	record.Holdings = layOut(groups, func(i int) int { return report.Holdings[i].Index }, func(h model.TaskHolding, indexes []int) taskHoldingGroup {
		return taskHoldingGroup{h, indexes}
	})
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

func validateState(state model.State) error {
	switch state {
	case model.Starting, model.Ready, model.Stopping, model.Failed, model.Lost:
		return nil
	default:
		return fmt.Errorf("state %.32q is unknown", state)
	}
}
