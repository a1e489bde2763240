package access

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Secrets are the lines of a file, if one is named, and else of an environment variable, if it is set.
type Secrets struct {
	File, Variable string
}

// Lines takes a source that is there but empty for an error, as it would otherwise turn the protection off.
func (s Secrets) Lines() ([]string, error) {
	text, found := os.LookupEnv(s.Variable)
	if s.File != "" {
		content, err := os.ReadFile(s.File)
		if err == nil {
			content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		}
		if err != nil {
			return nil, err
		}
		text, found = string(content), true
	}
	var lines []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	if found && len(lines) == 0 {
		return nil, s.fault("holds no secret")
	}
	return lines, nil
}

// entries leaves out comments, which would otherwise be credentials that are easy to guess.
func (s Secrets) entries() ([]string, error) {
	lines, err := s.Lines()
	entries := slices.DeleteFunc(lines, func(line string) bool { return line[0] == '#' })
	if len(lines) > 0 && len(entries) == 0 {
		return nil, s.fault("holds no secret, only lines that start with #")
	}
	return entries, err
}

// Tokens reads a bearer token from each line.
func (s Secrets) Tokens() ([]string, error) {
	tokens, err := s.entries()
	if strings.ContainsFunc(strings.Join(tokens, ""), func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, s.fault("must have one token on each line, in ASCII and with no spaces")
	}
	return tokens, err
}

func (s Secrets) fault(text string) error {
	return fmt.Errorf("%s %s", cmp.Or(s.File, s.Variable), text)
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
