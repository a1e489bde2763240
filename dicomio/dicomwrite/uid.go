package dicomwrite

import (
	"crypto/sha256"
	"fmt"
	"math/big"
)

// UID returns the UID that belongs to a list of names, and to no other list: a name-based
// UUID (RFC 9562 version 8, from SHA-256) under the root 2.25 (PS3.5 B.2).
func UID(names ...string) string {
	hash := sha256.New()
	for _, name := range names {
		fmt.Fprintf(hash, "currimae %d:%s", len(name), name)
	}
	uuid := hash.Sum(nil)[:16]
	uuid[6], uuid[8] = uuid[6]&0x0f|0x80, uuid[8]&0x3f|0x80
	return "2.25." + new(big.Int).SetBytes(uuid).String()
}
