package main

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model/manifest"
)

var (
	kindsOfWords = map[string]kind{"WORKER": workers, "SET": partitionSets, "JOB": jobs, "QUEUE": queues, "POOL": pools, "RESERVATION": reservations}
	namedBy      = map[kind][]manifest.Kind{
		workers: {manifest.Worker}, partitionSets: {manifest.PartitionSet}, jobs: {manifest.Job}, queues: {manifest.Queue}, users: {manifest.User},
		pools: {manifest.Pool}, reservations: {manifest.Reservation}, assignments: {manifest.PartitionSet, manifest.Job},
	}
	kindsRefused = map[string][]kind{"delete": {workers, assignments}, "wait": {pools, queues, users}, "events": {assignments}}
)

// standFor offers what a word of a usage stands for, given the arguments for the words before it.
func (d *draft) standFor(ctx context.Context, word string, given map[string]string) (found offers) {
	k := kindsOfWords[word]
	if word == "NAME" {
		k, _ = parseKind(given["KIND"])
	}
	switch {
	case word == strings.ToLower(word):
		found.add(word)
	case slices.Contains([]string{"FILE", "DIR", "LOG"}, word):
		found.files = true
	case word == "KIND":
		found.add(d.kinds()...)
	case k != "":
		found.add(d.ask(ctx, func(cluster *admin.Client) (all []string) {
			for _, of := range namedBy[k] {
				names, _ := cluster.Names(ctx, of)
				all = append(all, names...)
			}
			return all
		})...)
	case word == "PARTITION" || word == "NAME" && given["SET"] != "":
		found.add(d.ask(ctx, func(cluster *admin.Client) []string { return orNone(cluster.PartitionNames(ctx, given["SET"])) })...)
	case word == "LABELS":
		found.add(d.ask(ctx, func(cluster *admin.Client) []string { return orNone(cluster.Labels(ctx)) })...)
	case word == "GROUP":
		found.add(d.ask(ctx, func(cluster *admin.Client) []string { return groupsOf(ctx, cluster, given["JOB"]) })...)
	}
	return found
}

// kinds are plural where a command lists, and otherwise singular.
func (d *draft) kinds() (names []string) {
	for k := range namedBy {
		if d.command.Name == "get" {
			names = append(names, string(k))
		} else if !slices.Contains(kindsRefused[d.command.Name], k) {
			names = append(names, strings.TrimSuffix(string(k), "s"))
		}
	}
	if d.command.Name == "events" {
		for _, k := range onlyInEvents {
			names = append(names, string(k))
		}
	}
	slices.Sort(names)
	return names
}

func groupsOf(ctx context.Context, cluster *admin.Client, job string) (names []string) {
	id, _ := cluster.ResolveJob(ctx, job)
	for _, j := range orNone(cluster.Job(id).Get(ctx)) {
		for _, group := range j.Groups {
			names = append(names, group.Name)
		}
	}
	return names
}

// orNone drops an error, of which someone who has only pressed Tab does not want to hear.
func orNone[T any](items []T, _ error) []T { return items }

// ask puts a question to the cluster that the draft would reach.
func (d *draft) ask(ctx context.Context, question func(*admin.Client) []string) (names []string) {
	app := &cli.App{Name: d.app.Name, Flags: globalFlags(), Writer: io.Discard, Action: func(c *cli.Context) error {
		config, err := connection(c)
		if err != nil {
			return err
		}
		cluster, err := admin.Connect(ctx, admin.Config{Etcd: config, Prefix: c.String("prefix")})
		if err != nil {
			return err
		}
		defer cluster.Close()
		names = question(cluster)
		return nil
	}}
	_ = command.Run(app, append([]string{app.Name}, d.connection...)) // as in orNone
	return names
}
