package manual_test

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// A page is what can be checked of a Markdown file.
type page struct {
	path    string
	blocks  []block
	spans   []span
	links   []excerpt
	anchors map[string]bool
	foreign []string // the flags and names that it says are those of other programs
}

// An excerpt is some text of a page, and the line on which it starts.
type excerpt struct {
	line int
	text string
}

type block struct {
	excerpt
	language string
	notRun   string // the reason that the page gives
}

// A span is inline code.
type span struct {
	excerpt
	isCommand bool // it begins a cell in a column of coordctl's commands
}

var (
	notRunMark  = regexp.MustCompile(`^<!-- not run: (\S.*) -->`)
	foreignMark = regexp.MustCompile(`^<!-- (?:flags|names) of other programs: (.*) -->`)
	fileComment = regexp.MustCompile(`^(?:#!.*\n)?# ([\w-]+\.\w+)(?::.*)?\n`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// file is the name under which the reader is to save the block, if any.
func (b block) file() string { return firstGroup(fileComment, b.text) }

func firstGroup(pattern *regexp.Regexp, s string) string {
	if match := pattern.FindStringSubmatch(s); match != nil {
		return match[1]
	}
	return ""
}

func (p *page) fault(at excerpt, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s:%d: %w", strings.TrimPrefix(p.path, checkout+"/"), at.line, err)
}

func readPage(path string) (*page, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p, source := &page{path: path, anchors: map[string]bool{}}, markdown(data)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(data))
	return p, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			p.collect(source, node)
		}
		return ast.WalkContinue, nil
	})
}

func (p *page) collect(source markdown, node ast.Node) {
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		reason := firstGroup(notRunMark, source.html(node.PreviousSibling()))
		p.blocks = append(p.blocks, block{source.lines(node), string(node.Language(source)), reason})
	case *ast.CodeBlock:
		p.blocks = append(p.blocks, block{excerpt: source.lines(node)})
	case *ast.HTMLBlock:
		p.foreign = append(p.foreign, strings.Fields(firstGroup(foreignMark, source.html(node)))...)
	case *ast.CodeSpan:
		heading := source.column(node)
		p.spans = append(p.spans, span{excerpt{source.line(node.Pos()), source.words(node)}, heading == "Command" || heading == "Run"})
	case *ast.Link:
		p.links = append(p.links, excerpt{source.line(node.Pos()), string(node.Destination)})
	case *ast.Image:
		p.links = append(p.links, excerpt{source.line(node.Pos()), string(node.Destination)})
	case *ast.Heading:
		p.addAnchor(source.words(node))
	}
}

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := name
	for n := 1; p.anchors[anchor]; n++ {
		anchor = fmt.Sprint(name, "-", n)
	}
	p.anchors[anchor] = true
}

type markdown []byte

func (m markdown) line(offset int) int { return 1 + bytes.Count(m[:max(0, offset)], []byte("\n")) }

func (m markdown) lines(node ast.Node) excerpt {
	if node.Lines().Len() == 0 {
		return excerpt{line: m.line(node.Pos())}
	}
	return excerpt{m.line(node.Lines().At(0).Start), string(node.Lines().Value(m))}
}

func (m markdown) html(node ast.Node) string {
	if _, is := node.(*ast.HTMLBlock); !is {
		return ""
	}
	return m.lines(node).text
}

func (m markdown) words(node ast.Node) (words string) {
	if leaf, is := node.(*ast.Text); is {
		return string(leaf.Value(m))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(m.words(child))
	}
	return all.String()
}

// column is the heading over the table's cell that a node begins, if it begins one.
func (m markdown) column(node ast.Node) string {
	cell, is := node.Parent().(*table.TableCell)
	if !is || node.PreviousSibling() != nil {
		return ""
	}
	heading := cell.Parent().Parent().FirstChild().FirstChild()
	for before := cell.PreviousSibling(); before != nil; before = before.PreviousSibling() {
		heading = heading.NextSibling()
	}
	return m.words(heading)
}
