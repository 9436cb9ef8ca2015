package admin

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

const unusableSpec = "the stored spec cannot be used; apply it again: "

// obstacles are the findings that come before all others.
func obstacles(led bool, damage string) []model.Finding {
	findings := []model.Finding{}
	if !led {
		findings = waitingFirst(findings, noLeader)
	}
	if damage != "" {
		findings = waitingFirst(findings, unusableSpec+damage)
	}
	return findings
}

func waitingFirst(findings []model.Finding, reason string) []model.Finding {
	return slices.Insert(findings, 0, model.Finding{Kind: model.FindingWaiting, Reason: reason})
}
