// Package fleet measures the operator's binary with many clusters, on a real API server. It has only
// benchmarks; docs/scale.md has the method.
package fleet
