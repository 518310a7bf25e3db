package credentials

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// MembersUse reports whether the user's own containers or volumes in the members' pods name a Secret.
func MembersUse(resource *v1.Postgres, secret string) bool {
	template := cmp.Or(cmp.Or(resource.Spec.PodTemplate, &v1.PodTemplate{}).Spec, &corev1.PodSpec{})
	return slices.Contains(SecretsOf(*template), secret) || slices.Contains(SecretsOf(corev1.PodSpec{Containers: resource.Spec.Sidecars}), secret)
}

// SecretsOf names the Secrets in a pod's volumes and variables.
func SecretsOf(pod corev1.PodSpec) (names []string) {
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		for _, source := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				names = append(names, source.SecretRef.Name)
			}
		}
		for _, variable := range container.Env {
			if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
				names = append(names, variable.ValueFrom.SecretKeyRef.Name)
			}
		}
	}
	return names
}
