package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// API is the access to a Kubernetes API server that ControlPlane and Cluster share.
type API struct {
	// Config is the administrator's.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string
	// KubectlPath is the path of a kubectl that suits the server.
	KubectlPath string

	dir    string
	client *kubernetes.Clientset
	audit  auditLog
}

// connect fills in everything from the administrator's kubeconfig in dir.
func (a *API) connect(dir, kubectl string) error {
	a.dir, a.KubectlPath, a.Kubeconfig = dir, kubectl, filepath.Join(dir, "kubeconfig")
	a.audit.path = filepath.Join(dir, auditLogFile)
	config, err := clientcmd.BuildConfigFromFlags("", a.Kubeconfig)
	if err != nil {
		return fmt.Errorf("reading %s: %w", a.Kubeconfig, err)
	}
	config.QPS, config.Burst = 1000, 2000
	a.Config = config
	a.client, err = kubernetes.NewForConfig(config)
	return err
}

// Kubectl runs kubectl as the administrator and returns its standard output.
// An error includes all that it printed.
func (a *API) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, a.KubectlPath, args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+a.Kubeconfig, "KUBECACHEDIR="+filepath.Join(a.dir, "kubectl-cache"), "KUBERC=off")
	return output(cmd)
}

// ServiceAccountConfig returns credentials, good for a day, of a service account that exists.
func (a *API) ServiceAccountConfig(ctx context.Context, namespace, name string) (*rest.Config, error) {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))},
	}
	issued, err := a.client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("requesting a token for %s/%s: %w", namespace, name, err)
	}
	config := rest.AnonymousClientConfig(a.Config)
	config.BearerToken = issued.Status.Token
	return config, nil
}

// ServiceAccountKubeconfig is ServiceAccountConfig as the path of a kubeconfig file.
func (a *API) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	config, err := a.ServiceAccountConfig(ctx, namespace, name)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(a.dir, "account-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, writeKubeconfig(path, config)
}

// awaitControllers waits for the first thing that the controller manager makes.
func (a *API) awaitControllers(ctx context.Context) error {
	return await(ctx, "the controller manager", 2*time.Minute, func(ctx context.Context) error {
		_, err := a.client.CoreV1().ServiceAccounts("default").Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func writeKubeconfig(path string, config *rest.Config) error {
	const name = "pgsteady"
	file := clientcmdapi.NewConfig()
	file.Clusters[name] = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
	file.AuthInfos[name] = &clientcmdapi.AuthInfo{
		Token: config.BearerToken, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData,
	}
	file.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	file.CurrentContext = name
	return clientcmd.WriteToFile(*file, path)
}
