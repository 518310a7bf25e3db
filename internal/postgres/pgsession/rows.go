package pgsession

import "github.com/jackc/pgx/v5"

// Column collects the result of a query with one column.
func Column[T comparable](rows pgx.Rows, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// Rows collects the result of a query into the exported fields of T, in order.
func Rows[T any](rows pgx.Rows, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}
