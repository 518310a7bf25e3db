package member

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"os"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const tokenFile = "/var/run/secrets/kubernetes.io/serviceaccount/token"

// watchAccess reports what a member that the API server refuses cannot say when it happens: each
// member names its token's account beforehand, and replicas tell of a lock that nobody renews.
func (a *agent) watchAccess(ctx context.Context) {
	// The lock is also free for a moment in every switchover.
	const lasting = 3 * surveyPeriod
	lastHeld := time.Now()
	wait.UntilWithContext(ctx, func(context.Context) {
		lock := lockSeenIn(a.health.lastStatus())
		if lock == "" {
			lastHeld = time.Now()
		} else if time.Since(lastHeld) < lasting {
			lock = ""
		}
		token, _ := os.ReadFile(tokenFile)
		a.status.update(func(b *protocol.InstanceStatus) { b.Lock, b.Account = lock, accountOf(string(token)) })
	}, surveyPeriod)
}

func lockSeenIn(status patroni.Status) protocol.LockProblem {
	switch {
	case !status.Running() || status.Role == patroni.Primary || !status.Unlocked:
		return ""
	case status.Failsafe:
		return protocol.LockNotRenewed
	}
	return protocol.LockExpired
}

// accountOf reads a claim that Kubernetes documents, or returns "":
// https://kubernetes.io/docs/reference/access-authn-authz/service-accounts-admin/#schema-for-service-account-private-claims.
func accountOf(token string) string {
	var claims struct {
		Kubernetes struct{ ServiceAccount struct{ UID string } } `json:"kubernetes.io"`
	}
	if parts := strings.Split(token, "."); len(parts) == 3 {
		text, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(text, &claims)
	}
	return claims.Kubernetes.ServiceAccount.UID
}
