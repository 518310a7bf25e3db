package pooler

import (
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// A client cancels a query over a new connection, which the Service gives to any pod. PgBouncer passes that
// on to the peer whose id is in the cancel key: https://www.pgbouncer.org/config.html#section-peers.

// fullConfigFile is the mounted configuration, with this pod's id and its peers.
const fullConfigFile = "/tmp/pgbouncer.ini"

// peerID lets all pods agree without talking. Two addresses in 16,383 have the same.
func peerID(address netip.Addr) uint32 {
	const most = 16383
	bytes := address.As16()
	return binary.BigEndian.Uint32(bytes[12:])%most + 1
}

// configWith goes on in the section with which the mounted file ends. Naming that again would reset it.
func configWith(own netip.Addr, peers []netip.Addr) string {
	text := fmt.Sprintf("%%include %s\npeer_id = %d\n[peers]\n", configFile, peerID(own))
	for _, peer := range peers {
		text += fmt.Sprintf("%d = host=%s port=5432\n", peerID(peer), peer.Unmap())
	}
	return text
}

// writeConfig finds the pod's address under its host name, as the kubelet writes that into /etc/hosts.
func writeConfig(ctx context.Context, peers []netip.Addr) error {
	host, _ := os.Hostname()
	own, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return fmt.Errorf("finding the pod's address: %w", err)
	}
	// Of two families, the Service lists the first.
	address := own[0]
	if at := slices.IndexFunc(own, func(a netip.Addr) bool { return slices.Contains(peers, a.Unmap()) }); at >= 0 {
		address = own[at]
	}
	return postgres.WriteFile(fullConfigFile, configWith(address, peers))
}

func followPeers(ctx context.Context) {
	var known []netip.Addr
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		peers, err := net.DefaultResolver.LookupNetIP(ctx, "ip", setting(protocol.PeersKey))
		for at := range peers {
			peers[at] = peers[at].Unmap()
		}
		if slices.SortFunc(peers, netip.Addr.Compare); err != nil || slices.Equal(peers, known) {
			return
		}
		if err = writeConfig(ctx, peers); err == nil {
			err = reload(ctx)
		}
		if slog.Info("the poolers have changed", "peers", peers, "error", err); err == nil {
			known = peers
		}
	}, 3*time.Second)
}
