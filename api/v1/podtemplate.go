package v1

import corev1 "k8s.io/api/core/v1"

// PodTemplate is merged over a rendered pod.
type PodTemplate struct {
	// Further labels and annotations of the pods.
	// +optional
	Metadata PodMetadata `json:"metadata,omitzero"`

	// Any field of a pod, except those that pgsteady must own.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!has(self.serviceAccountName) && !has(self.serviceAccount) && !has(self.automountServiceAccountToken)",message="serviceAccountName and automountServiceAccountToken are set by pgsteady: Patroni needs its own account"
	// +kubebuilder:validation:XValidation:rule="!has(self.hostname) && !has(self.subdomain) && !has(self.restartPolicy) && !has(self.activeDeadlineSeconds) && !has(self.ephemeralContainers)",message="hostname, subdomain, restartPolicy, activeDeadlineSeconds and ephemeralContainers cannot be set in a StatefulSet's pod"
	// +kubebuilder:validation:XValidation:rule="!has(self.volumes) || self.volumes.all(v, v.name != 'pgsteady' && !v.name.startsWith('pgsteady-'))",fieldPath=".volumes",message="the names pgsteady and pgsteady-* belong to pgsteady's own volumes"
	// +kubebuilder:validation:XValidation:rule="!has(self.containers) || self.containers.all(c, c.name != 'pgsteady' && (c.name != 'postgres' || !has(c.command) && !has(c.args) && !has(c.image) && !has(c.ports)))",fieldPath=".containers",message="the command, args, ports and image of the postgres container are set by pgsteady; choose the image in spec.image"
	// +kubebuilder:validation:XValidation:rule="!has(self.containers) || self.containers.all(c, c.name != 'postgres' || !has(c.env) || c.env.all(e, !e.name.matches('^(PATRONI|PGSTEADY_|PG(DATA|HOST|PORT|USER)$)')))",fieldPath=".containers",message="the env variables PATRONI*, PGSTEADY_*, PGDATA, PGHOST, PGPORT and PGUSER of the postgres container are set by pgsteady"
	// +kubebuilder:validation:XValidation:rule="!has(self.containers) || self.containers.all(c, c.name != 'postgres' || !has(c.volumeMounts) || c.volumeMounts.all(m, !m.mountPath.matches('^/(pgsteady(/|$)|etc/passwd$)')))",fieldPath=".containers",message="the volumeMounts of the postgres container at /pgsteady and /etc/passwd are set by pgsteady"
	// +kubebuilder:validation:XValidation:rule="!has(self.initContainers) || self.initContainers.all(c, c.name == 'pgsteady' ? !has(c.command) && !has(c.args) && !has(c.volumeMounts) : c.name != 'postgres' && has(c.image))",fieldPath=".initContainers",message="an init container needs an image and a name other than postgres; the command, args and volumeMounts of the one named pgsteady are set by pgsteady"
	Spec *corev1.PodSpec `json:"spec,omitempty"`
}

// PodMetadata holds labels and annotations of pods.
type PodMetadata struct {
	// Further labels of the pods.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('pgsteady.io/') && key != 'app.kubernetes.io/managed-by')",message="app.kubernetes.io/managed-by and keys under pgsteady.io/ are set by pgsteady"
	Labels map[string]string `json:"labels,omitempty"`

	// Further annotations of the pods.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('pgsteady.io/') && key != 'status')",message="status and keys under pgsteady.io/ are set by Patroni and pgsteady"
	Annotations map[string]string `json:"annotations,omitempty"`
}
