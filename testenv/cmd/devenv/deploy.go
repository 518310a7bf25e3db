package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/testenv"
)

// overlayDir is inside the repository, because kustomize takes only relative paths to a base.
const overlayDir = "bin/overlay"

func deploy(ctx context.Context, images testenv.ImageOptions) error {
	kubectl, err := testenv.FindKubectl(ctx)
	if err != nil {
		return err
	}
	kustomization, err := overlay(images)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(overlayDir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(overlayDir, "kustomization.yaml"), kustomization, 0o644); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"apply", "--server-side", "--kustomize", overlayDir},
		{"rollout", "status", "--timeout=5m", "--namespace=pgsteady-system", "deployment/pgsteady"},
	} {
		cmd := exec.CommandContext(ctx, kubectl, args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("kubectl %s: %w", args[0], err)
		}
	}
	return nil
}

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value string `json:"value"`
}

// overlay returns a kustomization of deploy/ with the user's image names.
func overlay(images testenv.ImageOptions) ([]byte, error) {
	const container = "/spec/template/spec/containers/0"
	operations := []patchOperation{
		{"test", container + "/name", "operator"},
		{"replace", container + "/image", images.Operator},
	}
	for _, major := range majors {
		argument := fmt.Sprintf("--postgres-image=%s=%s:%[1]s", major, images.Postgres)
		operations = append(operations, patchOperation{"add", container + "/args/-", argument})
	}
	patch, err := yaml.Marshal(operations)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(map[string]any{
		"apiVersion": "kustomize.config.k8s.io/v1beta1",
		"kind":       "Kustomization",
		"resources":  []string{"../../deploy"},
		"patches": []map[string]any{
			{"target": map[string]string{"kind": "Deployment", "name": "pgsteady"}, "patch": string(patch)},
		},
	})
}
