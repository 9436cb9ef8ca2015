package main

import (
	"fmt"
	"strings"
)

const partition = `{partitions: [{name: default, preemption: {enabled: false}, nodesortpolicy: {type: fair},
	queues: [{name: root, submitacl: "*", properties: {application.sort.priority: disabled}, queues: [%s]}]}]}`

// arrange returns a configuration, and a queue for each job. For every task that it places, the core
// sorts the children and the jobs of each queue on its way. So many jobs go fastest in a tree of small queues.
func arrange(jobs, fanOut int) (config string, queues []string) {
	var queue func(parent string, number, jobs int) string
	queue = func(parent string, number, jobs int) string {
		path := fmt.Sprint(parent, ".q", number)
		if fanOut == 0 || jobs <= fanOut {
			for range jobs {
				queues = append(queues, path)
			}
			return fmt.Sprintf("{name: q%d}", number)
		}
		children := make([]string, min(fanOut, (jobs+fanOut-1)/fanOut))
		for i := range children {
			children[i] = queue(path, i, (jobs+i)/len(children))
		}
		return fmt.Sprintf("{name: q%d, queues: [%s]}", number, strings.Join(children, ", "))
	}
	config = fmt.Sprintf(partition, queue("root", 0, jobs))
	return config, queues
}
