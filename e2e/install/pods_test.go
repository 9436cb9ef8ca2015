package install_test

import (
	"cmp"
	"crypto/tls"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

// A network gives each HOST:PORT an address on loopback.
type network map[string]string

func (n network) address(host, port string) string {
	if n[host+":"+port] == "" {
		n[host+":"+port] = harness.FreeAddress()
	}
	return n[host+":"+port]
}

var hostAndPort = regexp.MustCompile(`([a-z0-9.-]+):([0-9]{4})\b`)

// translate rewrites the addresses in an argument of a program on a host.
func (n network) translate(self, argument string) string {
	return hostAndPort.ReplaceAllStringFunc(argument, func(address string) string {
		host, port, _ := strings.Cut(address, ":")
		if host == "0.0.0.0" || host == "127.0.0.1" {
			host = self
		}
		return n.address(host, port)
	})
}

// A kubelet runs the pods of the example as processes on loopback, with folders for their volumes.
type kubelet struct {
	shell
	network
	kustomization kustomization
	objects       map[string]object // by KIND/NAME
}

func newKubelet(t *testing.T, programs string) kubelet {
	t.Helper()
	k := kubelet{shell: emptyFolder(t).finding(programs), network: network{}, objects: map[string]object{}}
	k.run(`cp -R "$1"/examples/deploy/. . && rm -rf kubernetes/tls && kubernetes/certificates.sh`, checkout)
	k.dir = filepath.Join(k.dir, "kubernetes")
	k.kustomization = decode[kustomization](k.shell, "kustomization.yaml")[0]
	for _, file := range k.kustomization.Resources {
		for _, o := range decode[object](k.shell, file) {
			k.objects[o.Kind+"/"+o.Metadata.Name] = o
		}
	}
	for _, secret := range k.kustomization.Secrets {
		for _, entry := range secret.Files {
			key, path, named := strings.Cut(entry, "=")
			if !named {
				key, path = filepath.Base(entry), entry
			}
			k.write(filepath.Join("secrets", secret.Name, key), k.read(path))
		}
	}
	return k
}

type pod struct {
	container
	kubelet
	name, host string
	stop       func()
}

// pod fills in a template. One that is made again under its name has the same volumes.
func (k kubelet) pod(owner, name string) *pod {
	k.t.Helper()
	spec := k.objects[owner].Spec
	require.Len(k.t, spec.Template.Spec.Containers, 1, owner)
	p := &pod{container: spec.Template.Spec.Containers[0], kubelet: k, name: name, host: name + "." + spec.ServiceName}
	var changes []string
	for _, variable := range p.Env {
		value := map[string]string{"metadata.name": name, "status.podIP": "127.0.0.1", "spec.nodeName": "node"}[variable.From.Field.Path]
		require.NotEmpty(k.t, value, variable.Name)
		changes = append(changes, "$("+variable.Name+")", value)
	}
	folders := map[string]string{}
	for _, claim := range spec.Claims {
		folders[claim.Metadata.Name] = filepath.Join("volumes", name, claim.Metadata.Name)
	}
	for _, volume := range spec.Template.Spec.Volumes {
		folders[volume.Name] = filepath.Join("secrets", cmp.Or(volume.Secret.Name, name))
	}
	for _, mount := range p.Mounts {
		require.Contains(k.t, folders, mount.Name)
		k.run(`mkdir -p "$1" && chmod 2770 "$1"`, folders[mount.Name]) // as fsGroup leaves it
		changes = append(changes, "="+mount.Path, "="+folders[mount.Name])
	}
	p.Command = slices.Clone(p.Command)
	for i, argument := range p.Command {
		p.Command[i] = k.translate(p.host, strings.NewReplacer(changes...).Replace(argument))
		require.NotRegexp(k.t, `=/|\$\(|insecure`, p.Command[i], "it is in no volume, has an unknown variable, or is unsafe")
	}
	return p
}

func (p *pod) start() *pod {
	p.stop = p.kubelet.start(p.Command...)
	return p
}

// get calls a named port. Like a kubelet, it verifies no certificate. It gives 0 for no answer.
func (p *pod) get(call probe, certificates ...tls.Certificate) (status int) {
	p.t.Helper()
	client := http.Client{Timeout: harness.Patience, Transport: &http.Transport{
		DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true, Certificates: certificates},
	}}
	for _, port := range p.Ports {
		if port.Name == call.Get.Port {
			response, err := client.Get(strings.ToLower(call.Get.Scheme) + "://" + p.address(p.host, port.Port) + call.Get.Path)
			if err != nil {
				return 0
			}
			defer response.Body.Close()
			return response.StatusCode
		}
	}
	p.t.Fatalf("%s has no port %q", p.name, call.Get.Port)
	return 0
}

func (p *pod) await(call probe) {
	p.t.Helper()
	harness.Eventually(p.t, p.name+" passes "+call.Get.Path, func() bool { return p.get(call) == http.StatusOK })
}

func awaitReady(pods ...*pod) {
	for _, p := range pods {
		p.await(p.Readiness)
	}
}
