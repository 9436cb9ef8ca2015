package main

import (
	"testing"

	"github.com/coordinator/coordinator/cmd/internal/commandtest"
)

var program = commandtest.Program{New: newApp, Arrange: flagsFirst}

func TestEveryCommandHasExamplesThatParse(t *testing.T) { program.CheckExamples(t) }
