# Written by `go test ./rules -update`, with Secrets decoded and Patroni's JSON indented.
# A change to a pod template makes the members of existing clusters outdated.
