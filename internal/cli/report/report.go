// Package report collects what a bug report needs into one archive, with no secret in it.
package report

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/cli/report/redact"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// Report is the report on one cluster. It is written once.
type Report struct {
	Client  client.Client
	Server  *rest.Config
	Cluster client.ObjectKey
	// Version is this program's.
	Version string
	// Lines is how many of the last lines of each log are taken.
	Lines    int64
	Overview func(context.Context) (overview.Overview, error)
	Progress func(string)

	// Missing says what could not be collected, and why.
	Missing []string

	redactor redact.Redactor
	objects  []*unstructured.Unstructured
	archive  *tar.Writer
	// failure is the first of writing the archive.
	failure error
}

// Write writes a gzipped tar archive. Of all that it reads, only the resource itself must be there.
func (r *Report) Write(ctx context.Context, out io.Writer) error {
	resource, err := kube.Get(ctx, r.Client, v1.PostgresKind, r.Cluster)
	if err != nil {
		return err
	}
	// Nothing is written until the redactor has seen every object.
	r.Progress("reading the objects")
	r.readCluster(ctx, resource)
	operators := r.readOperators(ctx)
	r.readSecrets(ctx)
	r.redactor.Public("postgres", "pgsteady", "localhost", r.Cluster.Name, r.Cluster.Namespace)
	for _, object := range r.objects {
		r.redactor.Fields(object.Object)
	}

	packed := gzip.NewWriter(out)
	r.archive = tar.NewWriter(packed)
	r.Progress("asking the members")
	r.addStatus(ctx)
	r.addVersions(ctx, operators)
	r.addEvents(ctx)
	r.addLogs(ctx)
	for _, object := range r.objects {
		r.addYAML(path.Join("objects", object.GetNamespace(), strings.ToLower(object.GetKind()), object.GetName()+".yaml"), object.Object)
	}
	r.addLines("missing.txt", r.Missing)
	r.add("README.txt", readme)
	return cmp.Or(context.Cause(ctx), r.failure, r.archive.Close(), packed.Close())
}

const readme = `This is the output of pgsteady report.

missing.txt    What could not be collected, and why
status.txt     What pgsteady status showed, and status.yaml the same as data
versions.txt   Of this command, Kubernetes, the operator and the members' programs
events.txt     Kubernetes' events about these objects
objects/       The resources and their objects. A Secret has only the names of its keys. JSON within a field is unfolded.
logs/          One JSON record a line. The operator's is without the records about other namespaces.

` + redact.Mask + ` stands for what could have been a secret. Names of namespaces, hosts, buckets, databases,
tables and roles are not masked, and neither are addresses.
`

func (r *Report) miss(what string, why error) {
	r.Missing = append(r.Missing, fmt.Sprintf("%s: %v", what, why))
}

// add takes a text that has been redacted.
func (r *Report) add(name, text string) {
	err := r.archive.WriteHeader(&tar.Header{Name: r.Cluster.Name + "-report/" + name, Mode: 0o644, Size: int64(len(text)), ModTime: time.Now()})
	if err == nil {
		_, err = io.WriteString(r.archive, text)
	}
	r.failure = cmp.Or(r.failure, err)
}

func (r *Report) addLines(name string, lines []string) {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(colour.Escape(r.redactor.Text(line)) + "\n")
	}
	r.add(name, text.String())
}

// addYAML redacts before it encodes, which would fold a long value.
func (r *Report) addYAML(name string, fields map[string]any) {
	text, err := yaml.Marshal(r.redactor.Strings(fields))
	if err != nil {
		r.miss(name, err)
		return
	}
	r.add(name, string(text))
}
