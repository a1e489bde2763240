package serve

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/settings"
)

// DefaultDrain fits inside the 30 seconds that Kubernetes allows after SIGTERM.
const DefaultDrain = 25 * time.Second

// Config is a server's settings. Only Engine.Bundles is required.
type Config struct {
	// Engine's Observer is replaced by the server's metrics.
	Engine  engine.Config
	Access  access.Config
	Gateway gateway.Config
	// MaxBody bounds the bytes of a scoring request, and of an instance. Zero means a sixth of the engine's memory.
	MaxBody int64
	// AcceptAll turns the bundles' "not scored" checks off.
	AcceptAll bool
	// Drain is how long a stop waits for the work in progress.
	Drain time.Duration
	// Reloads asks for the bundles to be read again.
	Reloads <-chan os.Signal
	// Log defaults to slog's.
	Log *slog.Logger
}

// Load reads a YAML file of routes, destinations and flags, which are bound to c. The command line wins over it.
// A path in the file is relative to the file.
func (c *Config) Load(path string, flags *pflag.FlagSet) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	c.resolvePaths(here)
	var file struct {
		Flags        settings.Flags                 `yaml:",inline"`
		Routes       []gateway.Route                `yaml:"routes"`
		Destinations map[string]gateway.Destination `yaml:"destinations"`
	}
	if err := settings.Load(path, flags, &file, &file.Flags); err != nil {
		return err
	}
	c.Gateway.Routes, c.Gateway.Destinations = file.Routes, file.Destinations
	c.resolvePaths(filepath.Dir(path))
	return nil
}

func (c *Config) resolvePaths(dir string) {
	resolve := func(paths ...*string) {
		for _, path := range paths {
			if *path != "" && !filepath.IsAbs(*path) {
				*path = filepath.Join(dir, *path)
			}
		}
	}
	own := &c.Access
	resolve(&c.Gateway.Spool, &own.Tokens.File, &own.Basic.File, &own.AdminTokens.File, &own.TLS.Cert, &own.TLS.Key, &own.TLS.CA)
	for index := range c.Engine.Bundles {
		resolve(&c.Engine.Bundles[index].Dir)
	}
	for name, d := range c.Gateway.Destinations {
		resolve(&d.TokenFile, &d.PasswordFile, &d.TLS.Cert, &d.TLS.Key, &d.TLS.CA)
		c.Gateway.Destinations[name] = d
	}
}

func (c Config) bodyLimit() (int64, error) {
	most := memory.LargestUpload(cmp.Or(c.Engine.Memory, engine.DefaultMemory))
	if c.MaxBody < 0 || (c.MaxBody > 0 && c.MaxBody > most) {
		return 0, fmt.Errorf("--max-body must be from 1 to %d MiB, a sixth of --memory", most/memory.MiB)
	}
	return cmp.Or(c.MaxBody, most), nil
}
