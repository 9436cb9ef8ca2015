// Dist builds an archive of the programs for each OS/ARCH given, and a file of their checksums. Run it as `make dist`.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var (
	version = flag.String("version", "devel", "the version in the archives' names")
	ldflags = flag.String("ldflags", "", "for go build")
	out     = flag.String("out", "dist", "the folder for the archives")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(flag.Args()); err != nil {
		log.Fatal("dist: ", err)
	}
}

func run(platforms []string) error {
	manual, err := readManual(os.DirFS("."))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(*out, 0o750); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		name, archive, err := pack(platform, manual)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		if err := publish(name, archive); err != nil {
			return err
		}
	}
	return publish("SHA256SUMS", sums.Bytes())
}

func publish(name string, data []byte) error {
	fmt.Println(filepath.Join(*out, name))
	return os.WriteFile(filepath.Join(*out, name), data, 0o644) //nolint:gosec // it is for anyone to read
}

func pack(platform string, manual []file) (name string, archive []byte, err error) {
	system, arch, _ := strings.Cut(platform, "/")
	packages, suffix, write := []string{"./cmd/coordinator", "./cmd/coordctl"}, ".tar.gz", writeTar
	if system == "windows" {
		packages, suffix, write = []string{"./cmd/coordctl"}, ".zip", writeZip
	}
	programs, err := build(system, arch, packages)
	if err != nil {
		return "", nil, err
	}
	folder := strings.Join([]string{"coordinator", *version, system, arch}, "_")
	var packed bytes.Buffer
	err = write(&packed, folder, append(programs, manual...))
	return folder + suffix, packed.Bytes(), err
}

// build returns the programs, and the licences of all that they link.
func build(system, arch string, packages []string) ([]file, error) {
	root, err := os.MkdirTemp("", "coordinator-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(root)
	goCommand := func(args ...string) (string, error) {
		cmd := exec.Command("go", slices.Concat(args, packages)...) //nolint:gosec // from the Makefile
		cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch), os.Stderr
		printed, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("go %s: %w", args[0], err)
		}
		return string(printed), nil
	}
	if _, err := goCommand("build", "-buildvcs=false", "-ldflags", *ldflags, "-o", root+"/bin/"); err != nil {
		return nil, err
	}
	linked, err := goCommand("list", "-buildvcs=false", "-deps", "-f", linkedFormat)
	if err != nil {
		return nil, err
	}
	programs, err := readFiles(os.DirFS(root), []string{"bin"}, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	licences, err := readLicences(linked)
	return append(programs, licences...), err
}

// readManual goes by endings, so that keys and data left by trying an example are not published.
func readManual(checkout fs.FS) ([]file, error) {
	endings := []string{".md", ".png", ".svg", ".txt", ".go", ".sh", ".yaml", ".json", ".swf", ".service", ".env"}
	return readFiles(checkout, []string{"README.md", "CHANGELOG.md", "docs", "examples"}, func(name string) bool {
		return slices.Contains(endings, path.Ext(name)) || path.Base(name) == "Containerfile"
	})
}

func readFiles(folder fs.FS, roots []string, wanted func(name string) bool) (files []file, _ error) {
	for _, root := range roots {
		err := fs.WalkDir(folder, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || !wanted(name) {
				return err
			}
			f := file{name: name, mode: 0o644}
			if root == "bin" || path.Ext(name) == ".sh" {
				f.mode = 0o755
			}
			f.data, err = fs.ReadFile(folder, name)
			files = append(files, f)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
