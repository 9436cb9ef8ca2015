package manifest

import "bytes"

// These pass over what is neither a bracket nor an indent, though it may hold their like.

func isSpace(c byte) bool { return c == ' ' || c == '\t' }
func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// peek takes the end of the file for that of a line.
func (o *outline) peek() byte { return o.byteAt(o.at) }

func (o *outline) byteAt(at int) byte {
	if at >= len(o.file.Data) {
		return '\n'
	}
	return o.file.Data[at]
}

func (o *outline) blankAt(at int) bool { return isSpace(o.byteAt(at)) || isBreak(o.byteAt(at)) }

func (o *outline) atDocumentMark() bool {
	rest := o.file.Data[o.at:]
	return o.at == o.margin && (bytes.HasPrefix(rest, []byte("---")) || bytes.HasPrefix(rest, []byte("..."))) && o.blankAt(o.at+len("---"))
}

func (o *outline) advance() {
	if c := o.peek(); c == '\n' || c == '\r' && o.byteAt(o.at+1) != '\n' {
		o.line, o.margin = o.line+1, o.at+1
	}
	o.at++
}

func (o *outline) skipWhile(passes func(byte) bool) {
	for o.at < len(o.file.Data) && passes(o.file.Data[o.at]) {
		o.at++
	}
}

func (o *outline) skipLine() { o.skipWhile(func(c byte) bool { return !isBreak(c) }) }

// skipSpace passes comments and directives too, and reports whether anything follows.
func (o *outline) skipSpace() bool {
	for o.at < len(o.file.Data) {
		switch c := o.file.Data[o.at]; {
		case isSpace(c):
			o.at++
		case isBreak(c):
			o.advance()
		case c == '#' || c == '%' && o.at == o.margin:
			o.skipLine()
		default:
			return true
		}
	}
	return false
}

// skipProperties passes anchors and tags, and reports whether there were any.
func (o *outline) skipProperties() bool {
	start := o.at
	for o.peek() == '&' || o.peek() == '!' {
		tag := o.peek() == '!'
		o.skipWhile(func(c byte) bool { return !isSpace(c) && !isBreak(c) && (tag || c != ',' && c != ']' && c != '}') })
		o.skipWhile(isSpace)
	}
	return o.at > start
}

func (o *outline) skipQuoted(quote byte) {
	for o.at++; o.at < len(o.file.Data); o.advance() {
		if c := o.file.Data[o.at]; c == '\\' && quote == '"' || c == '\'' && quote == c && o.byteAt(o.at+1) == c {
			o.at++
		} else if c == quote {
			o.at++
			return
		}
	}
	o.at = len(o.file.Data)
}

// skipRestOfText passes the lines that are indented more than the collection which holds a text.
func (o *outline) skipRestOfText() {
	column := -1
	if len(o.open) > 0 {
		column = o.open[len(o.open)-1].column
	}
	for o.skipLine(); o.skipSpace() && o.at-o.margin > column && !o.atDocumentMark(); {
		o.skipLine()
	}
}
