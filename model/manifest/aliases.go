package manifest

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// A text counts as one value more for each so many bytes.
const bytesPerValue = 32

// aliases counts what they stand for, since they could multiply a small file without end.
type aliases struct {
	// sizes has the values in each node that has an anchor, once all of it has been counted.
	sizes  map[*yaml.Node]int
	values int
}

// measure counts the values in a node, as they would be without aliases. Its depth has been checked.
func (a *aliases) measure(file string, node *yaml.Node) (size int, err error) {
	if node.Kind == yaml.AliasNode {
		size, whole := a.sizes[node.Alias]
		if a.values += size; !whole {
			err = fmt.Errorf("the alias *%.32s stands for something that holds it", node.Value)
		} else if a.values > MaxAliased {
			err = fmt.Errorf("aliases make the file too large: they stand for more than %d values", MaxAliased)
		} else {
			return size, nil
		}
		return 0, &Error{Position: Position{file, node.Line}, Err: err}
	}
	size = 1 + len(node.Value)/bytesPerValue
	for _, child := range node.Content {
		more, err := a.measure(file, child)
		if err != nil {
			return 0, err
		}
		size += more
	}
	if node.Anchor != "" {
		a.sizes[node] = size
	}
	return size, nil
}
