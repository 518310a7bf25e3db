package scram_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/scram"
)

func TestVerifierIsSaltedAfreshAndMatchesOnlyItsPassword(t *testing.T) {
	first, err := scram.Verifier("pencil")
	require.NoError(t, err)
	second, err := scram.Verifier("pencil")
	require.NoError(t, err)

	assert.NotEqual(t, first, second)
	assert.True(t, scram.Matches(first, "pencil"))
	assert.True(t, scram.Matches(second, "pencil"))
	assert.False(t, scram.Matches(first, "Pencil"))
}

func TestMalformedVerifiersMatchNothing(t *testing.T) {
	for _, verifier := range []string{
		"", "pencil", "md5abc", "SCRAM-SHA-256$0:c2FsdA==$a:b", "SCRAM-SHA-256$4096:!$a:b",
		"SCRAM-SHA-256$99999999999:c2FsdA==$a:b",
	} {
		assert.False(t, scram.Matches(verifier, "pencil"), verifier)
	}
}

func TestPasswordsThatNoClientCanSendAreRefused(t *testing.T) {
	for _, password := range []string{"", "a\x00b"} {
		_, err := scram.Verifier(password)
		assert.ErrorIs(t, err, scram.ErrUnusablePassword)
	}
}
