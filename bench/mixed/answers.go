package mixed

import "github.com/coordinator/coordinator/model"

// Answer is the report of a worker whose replicas start, stop and change role at once.
func Answer(page model.Page) model.Report {
	report := model.Report{PageID: page.PageID, Incarnation: page.Incarnation, Seen: page.Token, Holdings: make([]model.Holding, 0, len(page.Grants))}
	for _, g := range page.Grants {
		if g.Withdrawn == 0 {
			report.Holdings = append(report.Holdings, model.Holding{Terms: g.Terms, Partition: g.Partition, State: model.Ready, FollowsRoles: true})
		}
	}
	return report
}

// AnswerTasks is the same for tasks, which run until they are withdrawn.
func AnswerTasks(page model.TaskPage) model.TaskReport {
	report := model.TaskReport{PageID: page.PageID, Incarnation: page.Incarnation, Seen: page.Token}
	for _, g := range page.Grants {
		if g.Withdrawn == 0 {
			report.Holdings = append(report.Holdings, model.TaskHolding{GroupID: g.GroupID, Index: g.Index, Token: g.Token, State: model.Ready})
		}
	}
	return report
}
