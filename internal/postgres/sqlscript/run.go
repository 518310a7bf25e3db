package sqlscript

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Run sends statements one by one in the connection's open transaction, and stops at the first that fails, with an [*Error].
//
// No statement can commit. Parse has seen how each starts, the extended protocol refuses two in one,
// and the server lets no routine commit inside a transaction block.
func Run(ctx context.Context, conn *pgconn.PgConn, statements []Statement) error {
	for _, statement := range statements {
		if err := statement.run(ctx, conn); err != nil {
			return &Error{statement.lineOf(err), err}
		}
	}
	return nil
}

func (s Statement) run(ctx context.Context, conn *pgconn.PgConn) error {
	if s.Rows == nil {
		_, err := conn.ExecParams(ctx, s.Text, nil, nil, nil, nil).Close()
		return err
	}
	// CopyFrom uses the simple protocol, so the server is first asked whether this is one statement.
	if _, err := conn.Prepare(ctx, "", s.Text, nil); err != nil {
		return err
	}
	_, err := conn.CopyFrom(ctx, strings.NewReader(*s.Rows), s.Text)
	return err
}

// lineOf is the statement's first line, unless the server has named a character.
func (s Statement) lineOf(err error) int {
	failure, isRefusal := errors.AsType[*pgconn.PgError](err)
	if !isRefusal {
		return s.Line
	}
	characters := []rune(s.Text)
	return s.Line + strings.Count(string(characters[:min(max(int(failure.Position)-1, 0), len(characters))]), "\n")
}
