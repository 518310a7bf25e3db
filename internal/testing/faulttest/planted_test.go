package faulttest

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// plant is a bug that shows only after one fault: each repetition of the broken call is falsified.
type plant struct {
	name, cycle string
	phase       int
	fault       fault
	old, new    string
	// found is part of what the harness has to say.
	found string
}

var plants = []plant{
	{
		name: "a retry sends another port", cycle: comingAndGoing.name, fault: fault{write{"patch services shop-rw", 1}, fails},
		old: `"port":5432`, new: `"port":5433`, found: "Service/shop-rw differs",
	},
	{
		name: "a successor generates the password again", cycle: declaring.name, phase: 1, fault: fault{write{"patch secrets app", 1}, kills},
		old: `"password":"[^"]+"`, new: `"password":"YW5vdGhlcg=="`, found: "the credential in Secret app was generated 2 times",
	},
	{
		name: "a lost answer costs an owner", cycle: declaring.name, fault: fault{write{"patch configmaps orders.postgresdatabase", 1}, lost},
		old: `"ownerReferences":\[.*?\]`, new: `"ownerReferences":[]`, found: "ConfigMap/orders.postgresdatabase differs",
	},
}

func (c cycle) catchPlants(t *testing.T, unbroken []outcome) {
	for _, p := range plants {
		if p.cycle != c.name {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			s := c.start(t, p.put)
			for i := range p.phase {
				require.NoError(t, s.interrupt(c.phases[i], unbroken[i].state, grace))
			}
			require.ErrorContains(t, s.interrupt(c.phases[p.phase], unbroken[p.phase].state, 0, p.fault), p.found)
		})
	}
}

func (p plant) put(s *site) {
	s.operator.Wrap = func(next http.RoundTripper) http.RoundTripper {
		next = s.tap.wrap(next)
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if sent, _ := parseWrite(r); sent.call == p.fault.call && len(s.tap.read().fired) > 0 {
				r = withBody(r, regexp.MustCompile(p.old).ReplaceAll(bodyOf(r), []byte(p.new)))
			}
			return next.RoundTrip(r)
		})
	}
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return r
}
