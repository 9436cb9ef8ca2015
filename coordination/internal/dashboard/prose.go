package dashboard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// A phrase is part of a sentence. It has a Link if it is an object's name.
type phrase struct {
	Text string
	Link *address
}

// linked cuts a sentence at the names of some objects. A partition is named by itself, in quotes.
func linked(sentence string, objects ...model.Ref) (phrases []phrase) {
	pages := map[string]address{}
	for _, object := range objects {
		to, has := pageOf(object)
		if object.Kind == model.KindPartition {
			object.Name = strconv.Quote(to.Get("name"))
		}
		if has && object.Name != "" {
			pages[object.Name] = to
		}
	}
	plain, at := 0, 0
	for word := range strings.SplitSeq(sentence, " ") {
		name := strings.TrimRight(word, ",;:")
		if to, has := pages[name]; has {
			phrases, plain = append(phrases, phrase{Text: sentence[plain:at]}, phrase{name, &to}), at+len(name)
			delete(pages, name)
		}
		at += len(word) + 1
	}
	return append(phrases, phrase{Text: sentence[plain:]})
}

func pageOf(object model.Ref) (to address, has bool) {
	switch object.Kind {
	case model.KindWorker, model.KindJob, model.KindQueue, model.KindReservation:
		return named(string(object.Kind), object.Name), true
	case model.KindSet:
		return named("set", object.Name), true
	case model.KindPartition:
		set, name, _ := strings.Cut(object.Name, "/")
		return link("partition", "set", set, "name", name), true
	default:
		return to, false
	}
}

// A remark is the findings that are alike but for their partition or task.
type remark struct {
	Kind     model.FindingKind
	Subjects []string
	Reason   []phrase

	alike model.Finding
}

func remarks(findings []model.Finding) (all []remark) {
	for _, f := range findings {
		task := f.Group
		if f.Index != nil {
			task += "/" + strconv.Itoa(*f.Index)
		}
		alike := model.Finding{Kind: f.Kind, Worker: f.Worker, Reason: f.Reason}
		at := slices.IndexFunc(all, func(r remark) bool { return r.alike == alike })
		if at < 0 {
			at, all = len(all), append(all, remark{Kind: f.Kind, Reason: linked(f.Reason, model.KindWorker.Named(f.Worker)), alike: alike})
		}
		if parts := slices.DeleteFunc([]string{f.Set, f.Partition, f.Job, task}, func(part string) bool { return part == "" }); len(parts) > 0 {
			all[at].Subjects = append(all[at].Subjects, strings.Join(parts, "/"))
		} else if f.Worker != "" && !strings.Contains(f.Reason, f.Worker) {
			all[at].Subjects = append(all[at].Subjects, f.Worker)
		}
	}
	return all
}
