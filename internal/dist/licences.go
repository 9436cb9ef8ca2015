package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// linkedFormat has go list give a line for each package of a library: the library, its folder, and the package's
// own folder and embedded files within that.
const linkedFormat = `{{if or .Standard (not .Module.Main)}}` +
	`{{with .Module}}{{.Path}}	{{.Dir}}{{else}}go	{{context.GOROOT}}{{end}}	{{.Dir}}/{{range .EmbedFiles}}	{{$.Dir}}/{{.}}{{end}}{{end}}`

var notice = regexp.MustCompile(`(?i)^((un)?licen[cs]es?|copying|copyright|notice|ofl|patents)([-_][\w-]+)?(\.(md|txt|bsd|mit))?$`)

// readLicences takes the notices beside all that is linked, and in the folders above that in its library.
func readLicences(linked string) (files []file, _ error) {
	type library struct{ name, root string }
	notices := map[library][]string{}
	for line := range strings.Lines(linked) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		lib := library{fields[0], fields[1]}
		for _, name := range fields[2:] {
			found, err := noticesAbove(os.DirFS(lib.root), path.Dir("."+filepath.ToSlash(strings.TrimPrefix(name, lib.root))))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", lib.name, err)
			}
			notices[lib] = append(notices[lib], found...)
		}
	}
	for _, lib := range slices.SortedFunc(maps.Keys(notices), func(a, b library) int { return strings.Compare(a.name, b.name) }) {
		slices.Sort(notices[lib])
		own, err := readFiles(os.DirFS(lib.root), slices.Compact(notices[lib]), func(string) bool { return true })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", lib.name, err)
		} else if len(own) == 0 && lib.name != "go" { // some systems keep Go's elsewhere, and golang.org/x/sys brings the same text
			return nil, fmt.Errorf("%s is linked in, and %s has no licence", lib.name, lib.root)
		}
		for _, f := range own {
			f.name = path.Join("licences", lib.name, f.name)
			files = append(files, f)
		}
	}
	return files, nil
}

func noticesAbove(module fs.FS, dir string) (names []string, _ error) {
	for ; ; dir = path.Dir(dir) {
		entries, err := fs.ReadDir(module, dir)
		for _, entry := range entries {
			if notice.MatchString(entry.Name()) && (!entry.IsDir() || strings.EqualFold(entry.Name(), "licenses")) {
				names = append(names, path.Join(dir, entry.Name()))
			}
		}
		if err != nil || dir == "." {
			return names, err
		}
	}
}
