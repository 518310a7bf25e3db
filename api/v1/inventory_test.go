package v1_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

func TestAnInventoryOpensWholeInEitherForm(t *testing.T) {
	// The list is as the release stores it. It has since written the Service again, and left the line as it was.
	const stored = `{"written": "v1,Service shop-rw,u0,1,s0,t0 shop-ro,u3,9,s3,t3", "inventory": [
		{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "name": "a b,c:d", "uid": "u1", "resourceVersion": "7", "sent": "s1", "stored": "t1"},
		{"apiVersion": "example.com/v1", "kind": "Part", "name": "unwritten"},
		{"apiVersion": "v1", "kind": "Service", "name": "shop-rw", "uid": "u2", "resourceVersion": "8", "sent": "s2", "stored": "t2"}]}`
	var progress v1.Progress
	require.NoError(t, json.Unmarshal([]byte(stored), &progress))
	entries := progress.Inventory()
	require.Equal(t, append(progress.ListedInventory,
		v1.InventoryEntry{APIVersion: "v1", Kind: "Service", Name: "shop-ro", UID: "u3", ResourceVersion: "9", Sent: "s3", Stored: "t3"}), entries)

	progress.SetInventory(entries)
	require.Equal(t, v1.Progress{Written: new("rbac.authorization.k8s.io/v1,Role a%20b%2Cc:d,u1,7,s1,t1 example.com/v1,Part unwritten,,,, " +
		"v1,Service shop-rw,u2,8,s2,t2 shop-ro,u3,9,s3,t3")}, progress)
	require.Equal(t, entries, progress.Inventory())
}
