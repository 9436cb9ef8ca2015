package install_test

import (
	"errors"
	"io"
	"strings"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// These are the fields of Kubernetes that the examples use, and any other is refused. Kubernetes' own types
// would lengthen every cold build, and join the requirements of all who import this module.

type kustomization struct {
	APIVersion      string `yaml:"apiVersion"`
	Kind, Namespace string
	Resources       []string
	Images          []map[string]string
	Secrets         []struct {
		Name  string
		Files []string
	} `yaml:"secretGenerator"`
}

type (
	labels   map[string]string
	metadata struct {
		Name   string
		Labels labels
	}
	selector struct {
		App         string
		MatchLabels labels `yaml:"matchLabels"`
	}
	resources struct{ Requests map[string]string }
)

type object struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   metadata
	Spec       struct {
		Selector selector
		Replicas int
		Template struct {
			Metadata metadata
			Spec     podSpec
		}
		Ports []struct {
			Name string
			Port int
		}
		Strategy struct {
			RollingUpdate map[string]int `yaml:"rollingUpdate"`
		}
		Claims []struct {
			Metadata metadata
			Spec     struct {
				AccessModes []string `yaml:"accessModes"`
				Resources   resources
			}
		} `yaml:"volumeClaimTemplates"`
		ClusterIP           string `yaml:"clusterIP"`
		PublishNotReady     bool   `yaml:"publishNotReadyAddresses"`
		ServiceName         string `yaml:"serviceName"`
		PodManagementPolicy string `yaml:"podManagementPolicy"`
		MinReadySeconds     int    `yaml:"minReadySeconds"`
		MaxUnavailable      int    `yaml:"maxUnavailable"`
		BackoffLimit        int    `yaml:"backoffLimit"`
		TTLAfterFinished    int    `yaml:"ttlSecondsAfterFinished"`
	}
}

type podSpec struct {
	Containers []container
	Volumes    []struct {
		Name   string
		Secret struct {
			Name string `yaml:"secretName"`
			Mode int    `yaml:"defaultMode"`
		}
		EmptyDir struct{} `yaml:"emptyDir"`
	}
	GraceSeconds  int       `yaml:"terminationGracePeriodSeconds"`
	RestartPolicy string    `yaml:"restartPolicy"`
	MountsToken   bool      `yaml:"automountServiceAccountToken"`
	ServiceLinks  bool      `yaml:"enableServiceLinks"`
	Security      yaml.Node `yaml:"securityContext"`
	Spread        yaml.Node `yaml:"topologySpreadConstraints"`
}

type container struct {
	Name, Image string
	Command     []string
	Resources   resources
	Env         []struct {
		Name string
		From struct {
			Field struct {
				Path string `yaml:"fieldPath"`
			} `yaml:"fieldRef"`
		} `yaml:"valueFrom"`
	}
	Ports []struct {
		Name string
		Port string `yaml:"containerPort"`
	}
	Mounts []struct {
		Name     string
		Path     string `yaml:"mountPath"`
		ReadOnly bool   `yaml:"readOnly"`
	} `yaml:"volumeMounts"`
	Readiness probe     `yaml:"readinessProbe"`
	Liveness  probe     `yaml:"livenessProbe"`
	Security  yaml.Node `yaml:"securityContext"`
}

type probe struct {
	Get      struct{ Path, Port, Scheme string } `yaml:"httpGet"`
	Period   int                                 `yaml:"periodSeconds"`
	Timeout  int                                 `yaml:"timeoutSeconds"`
	Failures int                                 `yaml:"failureThreshold"`
}

func decode[T kustomization | object](folder shell, file string) (all []T) {
	folder.t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader(folder.read(file)))
	decoder.KnownFields(true)
	for {
		var one T
		err := decoder.Decode(&one)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(folder.t, err, file)
		all = append(all, one)
	}
}
