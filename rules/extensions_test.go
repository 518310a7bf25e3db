package rules_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
)

func TestEachExtensionGetsTheImageAndTheLibraryThatItNeeds(t *testing.T) {
	for name, traits := range extensions.Extended {
		r := render(t, "extensions: ["+name+"]")
		require.Equal(t, "localhost/pgsteady-postgres:17-extended", r.pod().Spec.Containers[0].Image, name)
		require.Equal(t, traits.IsPreloaded, r.patroni().PostgreSQL.Parameters["shared_preload_libraries"] == name, name)
		require.Equal(t, traits.IsOutputPlugin, r.patroni().PostgreSQL.Parameters["wal_level"] == "logical", name)
	}
	require.Equal(t, "localhost/pgsteady-postgres:17", render(t, "extensions: [hstore]").pod().Spec.Containers[0].Image)
}

func TestTheUsersLibrariesAndImageStay(t *testing.T) {
	r := render(t, "image: mine\nextensions: [pgaudit, pg_cron, timescaledb]\nparameters: {shared_preload_libraries: 'auto_explain, $libdir/pgaudit'}")
	require.Equal(t, "mine", r.pod().Spec.Containers[0].Image)
	require.Equal(t, "timescaledb,pg_cron,auto_explain, $libdir/pgaudit", r.patroni().PostgreSQL.Parameters["shared_preload_libraries"])
}

func TestOnlyTheCheckHasAnImageThatHasNotPassed(t *testing.T) {
	with := func(more facts) rendered {
		check := facts{"name": "old", "kept": "old", "isDue": true}
		maps.Copy(check, more)
		return renderWith(t, builtIn(t), shop(t, "image: new"), &facts{"image": "old", "initialized": true, "imageCheck": check})
	}
	held := with(nil)
	require.Equal(t, []string{"old", "new"}, []string{held.pod().Spec.Containers[0].Image, held.jobs()[0].Spec.Template.Spec.Containers[0].Image})
	require.Equal(t, "old", find[corev1.ConfigMap](held, "ConfigMap", "shop-pins").Data["image"], "so that the edit can be taken back")

	passed := with(facts{"passed": []string{"new"}})
	require.Equal(t, "new", passed.pod().Spec.Containers[0].Image)
	require.Empty(t, passed.jobs())
}
