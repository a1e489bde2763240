package deploy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/currimae/currimae/dicomio/pacstest"
)

func TestSystemdAcceptsTheUnit(t *testing.T) {
	unit := write(t, "currimae.service", adapt(t, read(t, "systemd/currimae.service"), "/usr/local/bin/currimae", program(t)))
	// An unknown setting is only a warning.
	assert.NotContains(t, pacstest.Run(t, "systemd-analyze", "verify", unit), "currimae.service")
	pacstest.Run(t, "systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
}

func TestTheUnitsSettingsPassTheDoctor(t *testing.T) {
	settings := adapt(t, read(t, "systemd/serve.yaml"), "/srv/currimae/bundle", newBundle(t),
		"/etc/currimae/tokens", write(t, "tokens", token), "/var/lib/currimae", t.TempDir(), examplePACS, newArchive(t))
	pacstest.Run(t, program(t), "doctor", "--config", write(t, "serve.yaml", settings))
}
