package v1

import corev1 "k8s.io/api/core/v1"

// Services describes the Services of a cluster.
type Services struct {
	// The Service that leads to the primary: NAME-rw, or NAME-pooler.
	// +optional
	Primary *Service `json:"primary,omitempty"`

	// The Service that leads to the replicas: NAME-ro, or NAME-pooler-ro.
	// +optional
	Replica *Service `json:"replica,omitempty"`

	// Further Services that lead to the same pods, under names that clients already use.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	Aliases []ServiceAlias `json:"aliases,omitempty"`
}

// Service describes one Service.
// +kubebuilder:validation:XValidation:rule="self.type == 'LoadBalancer' || !has(self.loadBalancerSourceRanges) || size(self.loadBalancerSourceRanges) == 0",fieldPath=".loadBalancerSourceRanges",message="needs type LoadBalancer"
// +kubebuilder:validation:XValidation:rule="self.type != 'ClusterIP' || !has(self.nodePort)",fieldPath=".nodePort",message="needs type NodePort or LoadBalancer"
// +kubebuilder:validation:XValidation:rule="self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)",fieldPath=".externalTrafficPolicy",message="needs type NodePort or LoadBalancer"
// +kubebuilder:validation:XValidation:rule="self.type == 'LoadBalancer' || !has(self.loadBalancerClass)",fieldPath=".loadBalancerClass",message="needs type LoadBalancer"
// +kubebuilder:validation:XValidation:rule="!has(self.ipFamilies) || size(self.ipFamilies) < 2 || self.?ipFamilyPolicy.orValue('SingleStack') != 'SingleStack'",fieldPath=".ipFamilyPolicy",message="must be PreferDualStack or RequireDualStack for two ipFamilies"
type Service struct {
	// How the Service is exposed.
	// +optional
	// +kubebuilder:default=ClusterIP
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	Type corev1.ServiceType `json:"type,omitempty"`

	// The port on each node. The default is one that Kubernetes chooses.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	NodePort int32 `json:"nodePort,omitempty"`

	// Further labels of the Service.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('pgsteady.io/') && key != 'app.kubernetes.io/managed-by')",message="app.kubernetes.io/managed-by and keys under pgsteady.io/ are set by pgsteady"
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations of the Service, as load balancers read them.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('pgsteady.io/'))",message="keys under pgsteady.io/ are set by pgsteady"
	Annotations map[string]string `json:"annotations,omitempty"`

	// The networks that a load balancer admits.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self)",message="must be a network, such as 10.0.0.0/8"
	LoadBalancerSourceRanges []string `json:"loadBalancerSourceRanges,omitempty"`

	// Which controller provides the load balancer. Kubernetes lets it change only with the type.
	// +optional
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$')",message="must be a name such as example.com/internal"
	LoadBalancerClass string `json:"loadBalancerClass,omitempty"`

	// Local keeps the addresses of clients from outside, and serves them only through a pod's own node.
	// +optional
	// +kubebuilder:validation:Enum=Cluster;Local
	ExternalTrafficPolicy corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy,omitempty"`

	// Local serves a client in Kubernetes only from its own node.
	// +optional
	// +kubebuilder:validation:Enum=Cluster;Local
	InternalTrafficPolicy corev1.ServiceInternalTrafficPolicy `json:"internalTrafficPolicy,omitempty"`

	// The families of its addresses. Kubernetes does not let the first change.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:items:MaxLength=8
	// +kubebuilder:validation:items:Enum=IPv4;IPv6
	// +kubebuilder:validation:XValidation:rule="size(self) < 2 || self[0] != self[1]",message="names a family twice"
	IPFamilies []string `json:"ipFamilies,omitempty"`

	// Whether it has an address of each family.
	// +optional
	// +kubebuilder:validation:Enum=SingleStack;PreferDualStack;RequireDualStack
	IPFamilyPolicy corev1.IPFamilyPolicy `json:"ipFamilyPolicy,omitempty"`
}
