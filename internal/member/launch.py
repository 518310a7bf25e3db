"""Runs Patroni's own script, which is the first argument, with one correction.

Patroni 4.0 takes some failures to write the leader lock for a lost lock, and stops the primary at
once: a refusal, or a conflict with its own late request. Both come from an API server that returns
after an outage. While the lock is last known to be its own, such a failure here counts as the outage
that it is, so failsafe_mode decides: the primary goes on only if every other member agrees.
"""

import runpy
import sys


def holds_lock(dcs):
    try:
        return dcs._kinds.get(dcs.leader_path).metadata.annotations["leader"] == dcs._name
    except (AttributeError, KeyError, TypeError):
        return False


def corrected(write_lock, outage):
    def write(dcs, *args, **kwargs):
        written = write_lock(dcs, *args, **kwargs)
        if not written and holds_lock(dcs):
            raise outage("the leader lock could not be renewed")
        return written

    return write


try:
    from patroni.dcs.kubernetes import Kubernetes, KubernetesError

    Kubernetes.update_leader = corrected(Kubernetes.update_leader, KubernetesError)
    # After an outage of more than ttl, the primary takes its own lock anew.
    Kubernetes.attempt_to_acquire_leader = corrected(Kubernetes.attempt_to_acquire_leader, KubernetesError)
except (ImportError, AttributeError) as error:
    print("pgsteady: this Patroni runs uncorrected:", error, file=sys.stderr)

sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
