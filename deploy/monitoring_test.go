package deploy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/dicomio/stow"
	"github.com/currimae/currimae/serve/servetest"
)

// scrape returns the metrics of a gateway that has done a little of everything.
func scrape(t *testing.T) (metrics string) {
	port := pacstest.FreePorts(t, 1)[0]
	t.Setenv("CURRIMAE_ADMIN_TOKEN", token)
	startReplica(t, port, "--bundle", newBundle(t), "--spool", t.TempDir(), "--results-to", newArchive(t))
	server, image := "http://"+pacstest.Address(port), servetest.DICOM(t, 1)
	for path, body := range map[string][]byte{"/v1/models/ge2/predict": image, "/v2/repository/models/default/load": nil} {
		status, reply := call(http.DefaultClient, http.MethodPost, server+path, body)
		require.Equal(t, http.StatusOK, status, reply)
	}
	require.NoError(t, stow.Destination{URL: server + "/dicom-web", Authorization: "Bearer " + token}.Send(t.Context(), image))
	servetest.Await(t, func() bool {
		_, metrics = call(http.DefaultClient, http.MethodGet, server+"/metrics", nil)
		return strings.Contains(metrics, "currimae_gateway_answered_total{")
	})
	return metrics
}

type query struct{ Expr string }

func dashboardQueries(t *testing.T) (queries []query) {
	var dashboard struct{ Panels []struct{ Targets []query } }
	require.NoError(t, json.Unmarshal([]byte(read(t, "monitoring/dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	require.NotEmpty(t, queries)
	return queries
}

var (
	metricName = regexp.MustCompile(`\b(?:currimae|process|go)_\w+`)
	// labelNames finds those of a grouping, or one that is matched.
	labelNames = regexp.MustCompile(`by \(([^)]*)\)|(\w+)[=!]~?=?"`)
)

func TestAlertsAndDashboardAskForWhatTheServerReports(t *testing.T) {
	metrics, queries := scrape(t), dashboardQueries(t)
	var alerts struct{ Groups []struct{ Rules []query } }
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "monitoring/alerts.yaml")), &alerts))
	require.NotEmpty(t, alerts.Groups)
	for _, group := range alerts.Groups {
		queries = append(queries, group.Rules...)
	}
	for _, q := range queries {
		series := `job="" instance=""` // which Prometheus adds
		for _, name := range metricName.FindAllString(q.Expr, -1) {
			found := regexp.MustCompile(`(?m)^` + name + `[{ ].*`).FindString(metrics)
			assert.NotEmpty(t, found, "there is no metric %s", name)
			series += found
		}
		for _, match := range labelNames.FindAllStringSubmatch(q.Expr, -1) {
			for label := range strings.SplitSeq(match[1]+match[2], ", ") {
				assert.Regexp(t, `\b`+label+`="`, series, q.Expr)
			}
		}
	}
}

func TestPromtoolPassesEverything(t *testing.T) {
	pacstest.Run(t, "promtool", "check", "config", "--syntax-only", "monitoring/prometheus.yaml")
	pacstest.Run(t, "promtool", "check", "rules", "monitoring/alerts.yaml")
	pacstest.Run(t, "promtool", "test", "rules", "monitoring/alerts_test.yaml")
	pacstest.Run(t, "sh", "-c", `promtool check metrics < "$0"`, write(t, "metrics", scrape(t)))

	rules := "groups:\n- name: dashboard\n  rules:\n"
	for index, q := range dashboardQueries(t) {
		rules += fmt.Sprintf("  - {record: query%d, expr: %q}\n", index, strings.ReplaceAll(q.Expr, "$__rate_interval", "1m"))
	}
	pacstest.Run(t, "promtool", "check", "rules", write(t, "dashboard.yaml", rules))
}
