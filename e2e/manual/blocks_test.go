package manual_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// A treatment is what the test does with a block.
type treatment string

const (
	run      treatment = "run"
	saved    treatment = "saved for a command"
	planned  treatment = "planned"
	compiled treatment = "found in a compiled example"
	parsed   treatment = "parsed"
	notRun   treatment = "marked as not run"
)

var treatments = map[string]treatment{"sh": run, "console": run, "yaml": planned, "go": compiled, "json": parsed}

func (b block) treatment() treatment {
	switch {
	case b.notRun != "":
		return notRun
	case b.file() != "":
		return saved
	}
	return treatments[b.language]
}

// checkBlocks checks all that needs no cluster, in the blocks that are not run too.
func (p *page) checkBlocks(known *names) (faults error) {
	for i, b := range p.blocks {
		steps, err := b.steps()
		faults = errors.Join(faults, p.fault(b.excerpt, errors.Join(err, checkSyntax(b), checkUse(b, p.blocks[i+1:]))))
		for _, s := range steps {
			for _, call := range s.calls {
				if !s.fails() {
					faults = errors.Join(faults, p.fault(s.excerpt, known.checkCall(call)))
				}
			}
		}
	}
	return faults
}

func checkSyntax(b block) (err error) {
	switch b.language {
	case "json":
		return json.Unmarshal([]byte(b.text), new(json.RawMessage))
	case "yaml":
		for documents := yaml.NewDecoder(strings.NewReader(b.text)); err == nil; {
			err = documents.Decode(new(yaml.Node))
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
	return err
}

func checkUse(b block, later []block) error {
	switch b.treatment() {
	case "":
		return fmt.Errorf("nothing runs a block of the language %q; put <!-- not run: REASON --> before it", b.language)
	case saved:
		if !slices.ContainsFunc(later, func(l block) bool { return l.treatment() == run && strings.Contains(l.text, b.file()) }) {
			return fmt.Errorf("no later command uses %s", b.file())
		}
	case compiled:
		return checkSnippet(b.text)
	case parsed:
		return checkRecord(b.text)
	default:
	}
	return nil
}

func checkSnippet(snippet string) error {
	sources, err := goSources()
	if err != nil {
		return err
	}
	var pattern strings.Builder
	for _, line := range squeezed(strings.Split(snippet, "\n")) {
		if line == "// …" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(line) + `\n`)
		}
	}
	lines := regexp.MustCompile("(?m)^" + pattern.String())
	for path, source := range sources {
		isExample := strings.HasPrefix(path, "examples/") || strings.HasPrefix(filepath.Base(path), "example")
		if isExample && lines.MatchString(strings.Join(squeezed(strings.Split(source, "\n")), "\n")+"\n") {
			return nil
		}
	}
	return errors.New("these lines are in no example*_test.go, and in no Go file under examples")
}

// goSources has the text of each Go file in the checkout, by its path there.
var goSources = sync.OnceValues(func() (map[string]string, error) {
	sources := map[string]string{}
	return sources, fs.WalkDir(os.DirFS(checkout), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.Contains(path, "testdata/") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(checkout, path))
		sources[path] = string(data)
		return err
	})
})
