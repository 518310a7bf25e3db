package v1_test

import (
	"encoding/json"
	"io/fs"
	"path"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/deploy"
)

func eachCRD(t *testing.T, test func(*testing.T, *apiextensionsv1.CustomResourceDefinition)) {
	files, err := fs.Glob(deploy.CRDs, "crds/*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(path.Base(file), func(t *testing.T) {
			text, err := deploy.CRDs.ReadFile(file)
			require.NoError(t, err)
			var crd apiextensionsv1.CustomResourceDefinition
			require.NoError(t, yaml.UnmarshalStrict(text, &crd))
			test(t, &crd)
		})
	}
}

// faultsOf runs the API server's own checks of a new CRD, which compile each rule and estimate its cost.
func faultsOf(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) error {
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	var internal apiextensions.CustomResourceDefinition
	require.NoError(t, apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil))
	return validation.ValidateCustomResourceDefinition(t.Context(), &internal).ToAggregate()
}

func TestTheAPIServerAcceptsEveryCRD(t *testing.T) {
	eachCRD(t, func(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) {
		require.NoError(t, faultsOf(t, crd))

		crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["unbounded"] = apiextensionsv1.JSONSchemaProps{
			Type:         "array",
			Items:        &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &apiextensionsv1.JSONSchemaProps{Type: "string"}},
			XValidations: apiextensionsv1.ValidationRules{{Rule: "self.all(a, self.exists_one(b, a == b))"}},
		}
		require.ErrorContains(t, faultsOf(t, crd), "cost exceeds budget", "the check must cover costs")
	})
}

// A client-side apply keeps the whole object in an annotation.
func TestEveryCRDFitsAClientSideApply(t *testing.T) {
	eachCRD(t, func(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) {
		text, err := json.Marshal(crd)
		require.NoError(t, err)
		require.Less(t, len(text), metavalidation.TotalAnnotationSizeLimitB)
	})
}

// The pod's own schema is most of the CRD, and grows with each release of Kubernetes.
func TestThePodsFieldsLeaveHalfOfThatRoomToOurs(t *testing.T) {
	eachCRD(t, func(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) {
		fields := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties
		text, err := json.Marshal([]any{fields["podTemplate"], fields["sidecars"]})
		require.NoError(t, err)
		require.Less(t, len(text), metavalidation.TotalAnnotationSizeLimitB/2)
	})
}

func TestEveryKindIsRegisteredAndExplained(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, v1.AddToScheme(scheme))
	eachCRD(t, func(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) {
		require.True(t, scheme.Recognizes(v1.GroupVersion.WithKind(crd.Spec.Names.Kind)))
		require.True(t, scheme.Recognizes(v1.GroupVersion.WithKind(crd.Spec.Names.ListKind)))
		for name, field := range crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties {
			require.NotEmpty(t, field.Description, "kubectl explain says nothing of spec.%s", name)
		}
	})
}
