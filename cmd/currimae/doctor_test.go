package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVersionIsACommandAndAFlag(t *testing.T) {
	assert.Regexp(t, `^currimae version \S+\n$`, currimae(t, "version"))
	assert.Equal(t, currimae(t, "version"), currimae(t, "--version"))
}

func TestTheShellIsOfferedEachCommandsOwnChoices(t *testing.T) {
	assert.Equal(t, "fp32\nint8\nfp16\n:4\n", currimae(t, "__complete", "serve", "--precision", ""))
	assert.Equal(t, "fp32\nbf16\n:4\n", currimae(t, "__complete", "bench", "train", "--precision", ""))
}
