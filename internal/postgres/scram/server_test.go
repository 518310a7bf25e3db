package scram_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/scram"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestPasswordsArePreparedAsTheServerDoes(t *testing.T) {
	passwords := map[string]string{
		"ASCII with a control character":            "pen\tcil\n",
		"decomposed accent":                         "cafe\u0301",
		"compatibility characters":                  "\ufb01\u2168\u00aa",
		"other spaces":                              "a\u00a0b\u200bc",
		"ignored characters":                        "a\u00adb\u1806c",
		"nothing but ignored characters":            "\u00ad",
		"forbidden only before normalizing":         "a\u0340",
		"unassigned in Unicode 3.2":                 "\ufb01\U0001f600",
		"unassigned only before normalizing":        "\u1d2c",
		"right to left":                             "\u0627\u00a0\u0628",
		"both directions":                           "\u0627\u00a0a\u0628",
		"right to left, ending in a digit":          "\u0627\u00a01",
		"both directions only after normalizing it": "a\u2135",
	}
	pgtest.Limited(t, func(t *testing.T, e *pgtest.Env) {
		session := e.Login("postgres", "postgres").Exec("CREATE ROLE @app")
		for name, password := range passwords {
			session.Exec("ALTER ROLE @app PASSWORD " + postgres.Literal(password))
			verifier := session.Query("SELECT rolpassword FROM pg_authid WHERE rolname = '@app'")[0]
			assert.True(t, scram.Matches(verifier, password), name)
		}
	})
}
