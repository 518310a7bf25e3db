package request

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALongWaitIsNeverSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var said []string
		began := time.Now()
		r := Requester{Progress: func(text string) { said = append(said, time.Since(began).String()+" "+text) }}
		outcome, err := r.poll(t.Context(), func() (string, bool, error) {
			if time.Since(began) < 5*time.Second {
				return "beginning", false, nil
			}
			return "copying", time.Since(began) > 80*time.Second, nil
		})
		require.NoError(t, err)
		require.Equal(t, "copying", outcome)
		require.Equal(t, []string{"0s beginning", "5s copying", "35s copying", "1m5s copying"}, said)
	})
}
