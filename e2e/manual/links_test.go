package manual_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

// checkLinks follows the links that stay within the checkout.
func (p *page) checkLinks() (faults error) {
	for _, link := range p.links {
		faults = errors.Join(faults, p.fault(link, p.checkLink(link.text)))
	}
	return faults
}

func (p *page) checkLink(destination string) error {
	link, err := url.Parse(destination)
	if err != nil || link.IsAbs() {
		return err
	}
	path := p.path
	if link.Path != "" {
		path = filepath.Join(filepath.Dir(p.path), link.Path)
	}
	if _, err := os.Stat(path); err != nil || link.Fragment == "" {
		return err
	}
	target, err := readPage(path)
	if err == nil && !target.anchors[link.Fragment] {
		return fmt.Errorf("%s has no heading for #%s", filepath.Base(path), link.Fragment)
	}
	return err
}
