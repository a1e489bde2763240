package evaluate

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAVersionSurvivesASpreadsheet(t *testing.T) {
	for cell, version := range map[string]string{"1234567": "01234567", "1,23E+12": "123456e7", "12345678.0": "12345678", "inf": "12e45678"} {
		require.True(t, sameVersion(cell, version), cell)
	}
	for cell, version := range map[string]string{"1234568": "01234567", "1,25E+12": "123456e7", "0": "0badc0de", "99e99999": "12e45678"} {
		require.False(t, sameVersion(cell, version), cell)
	}
}
