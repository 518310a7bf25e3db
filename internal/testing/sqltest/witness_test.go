package sqltest

import "testing"

func TestOrphaningSparesARoleWhoseResourceOwnsNothingYet(t *testing.T) {
	w := anyWorld(t)
	w.start()
	_, role := w.shop(retained)
	w.delete(role)
	w.awaitGone(role)

	failing := w.operator.Faults.Fail("patch configmaps app.postgresrole")
	successor := w.role("app", ownsShop, dropped)
	w.apply(successor)
	w.AwaitHit(failing)
	w.orphanUnseen(successor)
	w.awaitGone(successor)
	w.run("app", "SELECT id FROM orders")
}
