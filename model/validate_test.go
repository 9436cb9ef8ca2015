package model_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func param(name, value string) model.Params { return model.NewParams(map[string]string{name: value}) }

func TestValidationNamesTheField(t *testing.T) {
	named := func(p model.Partition) model.PartitionSet {
		return model.PartitionSet{Name: "s", Partitions: model.Partitions{Named: []model.Partition{{Name: "ok"}, p}}}
	}
	manyNames := slices.Repeat([]string{strings.Repeat("x", 200)}, 6000)
	for want, object := range map[string]interface{ Validate() error }{
		"address: ":                     model.Worker{Name: "w", Address: "a\nb"},
		"pool: \"a b\"":                 model.Worker{Name: "w", Pool: "a b"},
		"capacity.cpu: must not be neg": model.Worker{Name: "w", Capacity: model.Resources{"cpu": -1}},
		"weight: must be from 0.01":     model.Worker{Name: "w", Weight: 0.001},
		"weight: must be from":          model.Worker{Name: "w", Weight: math.NaN()},
		"maxReplicas: ":                 model.Worker{Name: "w", MaxReplicas: new(-1)},
		"maxMoving: must be from 0":     model.Worker{Name: "w", MaxMoving: -1},
		"accepts.sets.1: ":              model.Worker{Name: "w", Accepts: model.Accepts{Sets: []string{"*", "[a"}}},
		"onDisk: a set's name":          model.Worker{Name: "w", OnDisk: map[string][]string{"a/b": nil}},
		"onDisk.s.0: must not be empty": model.Worker{Name: "w", OnDisk: map[string][]string{"s": {""}}},
		"onDisk: takes":                 model.Worker{Name: "w", OnDisk: map[string][]string{"s": manyNames}},
		"slots: must be from 0":         model.Worker{Name: "w", Slots: new(-1)},
		"devices.gpu.1: ":               model.Worker{Name: "w", Devices: model.Devices{"gpu": {"0", "0"}}},
		"devices.gpu.0: ":               model.Worker{Name: "w", Devices: model.Devices{"gpu": {"0,1"}}},
		"devices.gpu: bring the worker": model.Worker{Name: "w", Devices: model.Devices{"gpu": manyNames}},
		"devices.a_b: and":              model.Worker{Name: "w", Devices: model.Devices{"a-b": {"0"}, "a_b": {"0"}}},
		"name: must not be empty":       model.Pool{},
		"index: must be from 0":         model.Assignment{Worker: "w", Task: &model.Task{Job: "j", Group: "g", Index: -1}},
		"selector.zone: lists no value": model.PartitionSet{Name: "s", Selector: model.Selector{"zone": nil}},
		"pool: \"-\"":                   model.PartitionSet{Name: "s", Pool: "-"},
		"spread: ":                      model.PartitionSet{Name: "s", Spread: "\t"},
		"resources: a key":              model.PartitionSet{Name: "s", Resources: model.Resources{"": 1}},
		"params: take":                  model.PartitionSet{Name: "s", Params: param("a", strings.Repeat("x", model.MaxParamsBytes))},
		"params.a: holds a zero byte":   model.PartitionSet{Name: "s", Params: param("a", "\x00")},
		"grace: ":                       model.PartitionSet{Name: "s", Grace: -1},
		"maxMoving: ":                   model.PartitionSet{Name: "s", MaxMoving: -1},
		"moveTimeout: ":                 model.PartitionSet{Name: "s", MoveTimeout: model.MaxDuration + 1},
		"loadTolerance: ":               model.PartitionSet{Name: "s", LoadTolerance: 1.5},
		"loadCoolDown: ":                model.PartitionSet{Name: "s", LoadCoolDown: -1},
		"partitions.1.load: ":           named(model.Partition{Name: "p", Load: math.Inf(1)}),
		"partitions.1.params: a key":    named(model.Partition{Name: "p", Params: param("", "x")}),
		"partitions.1.pin: ":            named(model.Partition{Name: "p", Pin: "a/b"}),
		"ttl: ":                         model.Eviction{TTL: -1},
	} {
		requireInvalid(t, object.Validate(), want)
	}
}

func TestAcceptingNoSetSurvivesJSON(t *testing.T) {
	for _, test := range []struct {
		sets     []string
		accepted bool
	}{{nil, true}, {[]string{}, false}, {[]string{"a", "tenant-*"}, true}, {[]string{"tenant"}, false}} {
		stored, err := json.Marshal(model.Worker{Accepts: model.Accepts{Sets: test.sets}})
		require.NoError(t, err)
		var w model.Worker
		require.NoError(t, json.Unmarshal(stored, &w))
		require.Equal(t, test.accepted, w.Accepts.Set("tenant-7"), "%s", stored)
	}
}

func TestSelectorNeedsEveryLabel(t *testing.T) {
	selector := model.Selector{"zone": {"a", "b"}, "ssd": {""}}
	require.True(t, selector.Matches(map[string]string{"zone": "b", "ssd": "", "rack": "r"}))
	require.False(t, selector.Matches(map[string]string{"zone": "b"}))
	require.False(t, selector.Matches(map[string]string{"zone": "c", "ssd": ""}))
}

func TestParamsCompareByContent(t *testing.T) {
	laid := param("a", "1").With(param("b", "1")).With(param("a", "2"))
	require.True(t, laid == model.NewParams(map[string]string{"a": "2", "b": "1"})) //nolint:testifylint // == is what is tested
	require.True(t, model.NewParams(map[string]string{}).IsZero())
}

func TestOnlyThePlainSpellingNamesANumberedPartition(t *testing.T) {
	for name, want := range map[string]bool{"0": true, "9": true, "10": false, "07": false, "+1": false, "-1": false, "1x": false, "": false} {
		_, ok := model.Partitions{Count: 10}.Number(name)
		require.Equal(t, want, ok, name)
	}
}
