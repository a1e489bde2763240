package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/spool"
)

// The values that zero stands for in a Config.
const (
	DefaultAETitle   = "CURRIMAE"
	DefaultSpoolSize = 20 << 30
	DefaultRetryFor  = 24 * time.Hour
)

// Config is a gateway's settings. It needs Spool, and a destination in ResultsTo or Destinations.
type Config struct {
	Spool     string
	SpoolSize int64
	AETitle   string
	// ResultsTo lists the URLs of destinations that need no other setting.
	ResultsTo    []string
	Destinations map[string]Destination
	Routes       []Route
	// RetryFor is how long failing work is tried again.
	RetryFor time.Duration
	// WithoutPixelCheck admits bundles that would score any picture whose tags do not give it away.
	WithoutPixelCheck bool
	// ScoreCaptures scores Secondary Captures, other than our own.
	ScoreCaptures bool
}

// Route says which model scores which instances, and what comes back.
type Route struct {
	// CalledAE is the gateway's own title if it is empty. STOW-RS counts as a call to that.
	CalledAE string `yaml:"called-ae"`
	// Modality is empty for all that no other route of the title takes.
	Modality oneOrMore `yaml:"modality"`
	Model    string    `yaml:"model"`
	// To names destinations, and is empty for all.
	To oneOrMore `yaml:"to"`
	// Thresholds override the bundle's.
	Thresholds      map[string]threshold    `yaml:"thresholds"`
	Codes           map[string]results.Code `yaml:"codes"`
	Attention       bool                    `yaml:"attention"`
	Comprehensive3D bool                    `yaml:"comprehensive-3d"`
}

// threshold is nil for a key with no value, which would otherwise be 0 and make every image a finding.
type threshold = *float32

// Destination is where results go.
type Destination struct {
	URL       string          `yaml:"url"`
	CallingAE string          `yaml:"calling-ae"`
	TLS       access.TLSFiles `yaml:",inline"`
	// A bearer token, or a user's password, is the first line of a file or of an environment variable.
	TokenFile    string `yaml:"token-file"`
	TokenEnv     string `yaml:"token-env"`
	User         string `yaml:"user"`
	PasswordFile string `yaml:"password-file"`
	PasswordEnv  string `yaml:"password-env"`
	// TrustEmptyReply is for archives that confirm STOW-RS with no body.
	TrustEmptyReply bool `yaml:"trust-empty-reply"`
}

// oneOrMore is a YAML list, or one word in its place.
type oneOrMore []string

func (o *oneOrMore) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*o = oneOrMore{one}
		return nil
	}
	return decode((*[]string)(o))
}

// Wanted reports whether any setting asks for a gateway.
func (c Config) Wanted() bool {
	return c.Spool != "" || len(c.ResultsTo)+len(c.Destinations)+len(c.Routes) > 0
}

// complete fills in defaults, and names the destinations of ResultsTo: results, results-2 and so on.
func (c Config) complete() (Config, error) {
	c.AETitle = cmp.Or(c.AETitle, DefaultAETitle)
	c.SpoolSize = cmp.Or(c.SpoolSize, DefaultSpoolSize)
	c.RetryFor = cmp.Or(c.RetryFor, DefaultRetryFor)
	destinations := map[string]Destination{}
	maps.Copy(destinations, c.Destinations)
	for index, url := range c.ResultsTo {
		name := "results"
		if index > 0 {
			name = fmt.Sprint(name, "-", index+1)
		}
		if _, taken := destinations[name]; taken {
			return c, fmt.Errorf("the destination %s has the name of one from --results-to", name)
		}
		destinations[name] = Destination{URL: url}
	}
	c.Destinations = destinations
	return c, c.validate()
}

func (c Config) validate() error {
	switch {
	case c.Spool == "":
		return errors.New("the gateway needs --spool, a folder that survives a restart")
	case len(c.Destinations) == 0:
		return errors.New("the gateway needs --results-to, or destinations in its configuration file")
	case c.SpoolSize < spool.ResultRoom:
		return fmt.Errorf("--spool-size must be at least %d MiB", spool.ResultRoom>>20)
	case c.RetryFor < 0:
		return errors.New("--retry-for cannot be negative")
	}
	for name := range c.Destinations {
		if err := bundle.CheckName(name); err != nil {
			return fmt.Errorf("destinations: %w", err)
		}
	}
	if err := dimse.CheckTitle(c.AETitle); err != nil {
		return fmt.Errorf("--ae-title: %w", err)
	}
	return nil
}
