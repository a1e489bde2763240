// Package version knows which release of the program is running.
package version

import "runtime/debug"

// release is set by the Makefile.
var release string

// Program is the version that make, or else Go, stamped on the binary.
func Program() string {
	if build, ok := debug.ReadBuildInfo(); ok && release == "" {
		return build.Main.Version
	}
	return release
}
