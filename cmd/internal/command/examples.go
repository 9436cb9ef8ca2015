package command

import (
	"io/fs"
	"strings"

	"github.com/urfave/cli/v2"
)

// ExamplesHeading comes before the examples that end a description.
const ExamplesHeading = "Examples:\n"

// AddExamples ends the description of an app, and of each of its commands, with the script examples/NAME.sh.
func AddExamples(app *cli.App, scripts fs.FS) *cli.App {
	add := func(name string, description *string) {
		script, _ := fs.ReadFile(scripts, "examples/"+name+".sh") // a test holds that there is one
		indented := "  " + strings.ReplaceAll(string(script), "\n", "\n  ")
		*description = strings.TrimSpace(*description + "\n\n" + ExamplesHeading + indented)
	}
	add(app.Name, &app.Description)
	for _, c := range app.Commands {
		add(c.Name, &c.Description)
	}
	return app
}
