package check

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALocaleIsKnownInEachSpellingThatTheCLibraryTakes(t *testing.T) {
	server := Server{Image: &Image{}}
	for _, name := range []string{"", "C", "C.UTF-8", "de_DE.utf8", "de_DE", "de_DE@euro", "sv_SE.ISO-8859-1", "en_IN.UTF-8", "sr_RS.UTF-8@latin", "ja_JP.EUC-JP"} {
		require.Empty(t, server.Locale("locale", name), name)
	}
	for name, end := range map[string]string{
		"en_US.UTF-9": "did you mean en_US.UTF-8?", "de-DE": "did you mean de_DE.UTF-8?", "Klingon": "such as en_US.UTF-8", "xx_YY.UTF-8": "such as en_US.UTF-8",
	} {
		require.ErrorContains(t, server.Locale("locale", name), end, name)
	}
}
