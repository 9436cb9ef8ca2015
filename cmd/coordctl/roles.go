package main

import "github.com/urfave/cli/v2"

func roleCommands() []*cli.Command { return nil }
