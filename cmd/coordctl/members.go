package main

import "github.com/urfave/cli/v2"

func memberCommands() []*cli.Command { return nil }
