package dryrun

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// dryRuns makes a dry run of every request that is no read. It says so in the URI, where an audit log shows it.
type dryRuns struct{ next http.RoundTripper }

func (d dryRuns) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return d.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	query := request.URL.Query()
	query.Set("dryRun", metav1.DryRunAll)
	request.URL.RawQuery = query.Encode()
	// The API server ignores the query of a deletion that has a body.
	if request.Method == http.MethodDelete && request.Body != nil {
		_ = request.Body.Close()
		request.Body, request.GetBody, request.ContentLength = nil, nil, 0
	}
	return d.next.RoundTrip(request)
}
