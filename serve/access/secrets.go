package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"os"
	"strings"
)

// Secrets are the lines of a file, if one is named, and else of an environment variable, if it is set.
type Secrets struct {
	File, Variable string
}

// Read takes a source that is there but empty for an error, as it would otherwise turn the protection off.
func (s Secrets) Read() ([]string, error) {
	source := s.Variable
	text, found := os.LookupEnv(s.Variable)
	if s.File != "" {
		content, err := os.ReadFile(s.File)
		if err != nil {
			return nil, err
		}
		source, text, found = s.File, string(content), true
	}
	var secrets []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" {
			secrets = append(secrets, line)
		}
	}
	if found && len(secrets) == 0 {
		return nil, fmt.Errorf("%s holds no secret", source)
	}
	return secrets, nil
}

// keyring holds digests, so that a comparison takes the same time whatever is offered.
type keyring [][sha256.Size]byte

func newKeyring(secrets []string) (ring keyring) {
	for _, secret := range secrets {
		ring = append(ring, sha256.Sum256([]byte(secret)))
	}
	return ring
}

func (k keyring) holds(secret string) bool {
	offered, matches := sha256.Sum256([]byte(secret)), 0
	for _, known := range k {
		matches += subtle.ConstantTimeCompare(known[:], offered[:])
	}
	return matches > 0
}
