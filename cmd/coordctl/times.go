package main

import (
	"regexp"
	"strings"
	"time"
)

func localTime(t time.Time) string { return t.Local().Format(time.RFC3339) }

// A time in a sentence follows a word. One that follows "partition" is a name.
var timeInText = regexp.MustCompile(`\b([a-z]+,?) (\d{4}-\d\d-\d\dT[\d:.]+Z)`)

// inLocalTime respells the times in a reason, which the leader writes in UTC, as tables spell theirs.
func inLocalTime(text string) string {
	if !strings.Contains(text, "Z") {
		return text
	}
	return timeInText.ReplaceAllStringFunc(text, func(found string) string {
		word, spelt, _ := strings.Cut(found, " ")
		t, err := time.Parse(time.RFC3339, spelt)
		if err != nil || word == "partition" {
			return found
		}
		return word + " " + t.Local().Format(time.RFC3339Nano)
	})
}

// brief spells a duration as a manifest would: 1m, and not 1m0s.
func brief(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
