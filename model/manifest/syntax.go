package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// asUTF8 also drops the byte-order marks of files that were joined into this one.
func asUTF8(data []byte) []byte {
	if !utf8.Valid(data) {
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // which replaces what it cannot read
	}
	if !bytes.Contains(data, []byte(byteOrderMark)) {
		return data
	}
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte(byteOrderMark)), []byte("\n"+byteOrderMark), []byte("\n"))
}

const byteOrderMark = "\ufeff"

// jsonEscape matches each escape that JSON has and the YAML parser lacks, and the backslash that could hide one.
var jsonEscape = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]..\\u[dD]...`)

// withYAMLEscapes makes all of JSON readable as YAML, line for line.
func withYAMLEscapes(data []byte) []byte {
	if !bytes.ContainsRune(data, '\\') || !json.Valid(data) {
		return data
	}
	return jsonEscape.ReplaceAllFunc(data, func(escape []byte) []byte {
		var text string
		_ = json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &text) // it is from valid JSON
		quoted := strconv.QuoteToASCII(text)
		return []byte(quoted[1 : len(quoted)-1])
	})
}

var syntaxMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

var ofSomeLine = regexp.MustCompile(`^(found|did not find|could not find|mapping|block) `)

// syntaxError quotes the line, which shows up tabs and look-alike spaces.
func syntaxError(file File, err error) error {
	parts := syntaxMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause, number := fmt.Sprintf("%.200s", parts[2]), 0
	if line == 0 && ofSomeLine.MatchString(cause) {
		line = 1 // which the parser does not name
	}
	for text := range bytes.Lines(file.Data) {
		if number++; strings.Contains(cause, "UTF-8") && !utf8.Valid(text) {
			return &Error{Position: Position{file.Name, number}, Err: errors.New("is not UTF-8; save the file as that, or as UTF-16 with a byte-order mark")}
		} else if number == max(line, 1) && strings.Contains(cause, "alphabetic or numeric") && bytes.ContainsRune(text, '*') {
			return &Error{Position: Position{file.Name, number}, Err: errors.New(`a bare * is not text in YAML; put it in quotes: "*"`)}
		} else if number == line && utf8.Valid(file.Data) {
			cause += fmt.Sprintf(", at or after %.60q", bytes.TrimRight(text, "\r\n"))
		}
	}
	return &Error{Position: Position{file.Name, line}, Err: fmt.Errorf("not valid YAML or JSON: %s", cause)}
}
