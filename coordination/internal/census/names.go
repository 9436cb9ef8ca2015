package census

import (
	"cmp"
	"strings"
)

// CompareNames puts w-9 before w-10.
func CompareNames(x, y string) int {
	for x != "" && y != "" {
		xText, xNumber, xRest := cutNumber(x)
		yText, yNumber, yRest := cutNumber(y)
		if order := cmp.Or(strings.Compare(xText, yText), cmp.Compare(len(xNumber), len(yNumber)), strings.Compare(xNumber, yNumber)); order != 0 {
			return order
		}
		x, y = xRest, yRest
	}
	return cmp.Compare(len(x), len(y))
}

// cutNumber cuts a name round its first run of digits.
func cutNumber(name string) (text, number, rest string) {
	isDigit := func(at int) bool { return name[at] >= '0' && name[at] <= '9' }
	begin := 0
	for begin < len(name) && !isDigit(begin) {
		begin++
	}
	end := begin
	for end < len(name) && isDigit(end) {
		end++
	}
	return name[:begin], name[begin:end], name[end:]
}
