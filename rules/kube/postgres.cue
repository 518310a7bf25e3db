package kube

// What the rules of a cluster share with those that translate into one.

// #Images are the default images, by major version.
#Images: {
	[string]: string
	for major in ["14", "15", "16", "17", "18"] {(major): *"localhost/pgsteady-postgres:\(major)" | string}
}

// Patroni replaces a lower value with its default, and only logs a warning.
PatroniMinimum: {
	max_connections:           25
	max_locks_per_transaction: 32
	max_prepared_transactions: 0
	max_replication_slots:     4
	max_wal_senders:           3
	max_worker_processes:      2
}
