package adminpool

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"
)

// longestMessage keeps one row of a tenant's query from filling the operator's memory.
const longestMessage = 16 << 20

// Login connects to the pool's server as another role. The connection is its caller's, and has nothing of
// the administrator's: no certificate, no setting and no place in the pool.
func (p *Pool) Login(ctx context.Context, database, user, password string) (*pgconn.PgConn, error) {
	other := p.config
	other.User, other.Password, other.ClientCertificate, other.ClientKey = user, password, "", ""
	config, err := other.connConfig()
	if err != nil {
		return nil, err
	}
	config.Database, config.AfterConnect, config.MaxProtocolMessageBodyLen = database, nil, longestMessage
	config.RuntimeParams = map[string]string{
		"application_name": "pgsteady", "client_encoding": "UTF8",
		"idle_in_transaction_session_timeout": config.RuntimeParams["idle_in_transaction_session_timeout"],
	}
	return pgconn.ConnectConfig(ctx, &config.Config)
}
