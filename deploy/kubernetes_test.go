package deploy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/serve/servetest"
)

// startKubernetes runs an API server with no nodes, and returns kubectl's arguments for it.
func startKubernetes(t *testing.T) []string {
	ports := pacstest.FreePorts(t, 3)
	store, peer := "http://"+pacstest.Address(ports[0]), "http://"+pacstest.Address(ports[1])
	pacstest.Daemon(t, ports[0], "etcd", "--data-dir", t.TempDir(), "--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer, "--unsafe-no-fsync")
	certificate, key := newCertificate(t)
	pacstest.Daemon(t, ports[2], "kube-apiserver", "--etcd-servers", store, "--cert-dir", t.TempDir(),
		"--bind-address", pacstest.Host, "--advertise-address", pacstest.Host, "--endpoint-reconciler-type", "none",
		"--secure-port", strconv.Itoa(ports[2]), "--tls-cert-file", certificate, "--tls-private-key-file", key,
		"--token-auth-file", write(t, "tokens.csv", token+",test,test,system:masters"), "--authorization-mode", "RBAC",
		"--service-cluster-ip-range", "10.96.0.0/24", "--service-account-issuer", "test",
		"--service-account-key-file", certificate, "--service-account-signing-key-file", key)
	return []string{"--kubeconfig", os.DevNull, "--cache-dir", t.TempDir(), "--server", "https://" + pacstest.Address(ports[2]),
		"--certificate-authority", certificate, "--token", token}
}

func TestAnAPIServerAcceptsTheManifests(t *testing.T) {
	cluster := startKubernetes(t)
	kubectl := func(arguments ...string) (string, error) {
		return pacstest.Try(t, "kubectl", append(arguments, cluster...)...)
	}
	servetest.Await(t, func() bool {
		_, unready := kubectl("get", "--raw", "/readyz")
		_, err := kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
		return unready == nil && err == nil
	})
	dryRun := func(path string) (string, error) {
		return kubectl("apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename", path)
	}
	output, err := dryRun("kubernetes")
	require.NoError(t, err, output)
	t.Log(output)

	for right, wrong := range map[string]string{"completions:": "completion:", "runAsNonRoot: true": "runAsNonRoot: false"} {
		_, err = dryRun(write(t, "score.yaml", adapt(t, read(t, "kubernetes/score.yaml"), right, wrong)))
		assert.Error(t, err, wrong)
	}
}

type manifest struct {
	Data map[string]string
	Spec struct {
		Completions int
		Template    struct {
			Spec struct{ Containers []struct{ Args []string } }
		}
	}
}

func (m manifest) arguments() []string { return m.Spec.Template.Spec.Containers[0].Args }

func parseManifests(t *testing.T, text string) (manifests []manifest) {
	for document := range strings.SplitSeq(text, "\n---\n") {
		var m manifest
		require.NoError(t, yaml.Unmarshal([]byte(document), &m))
		manifests = append(manifests, m)
	}
	return manifests
}

func TestThePodsSettingsPassTheDoctor(t *testing.T) {
	mounts := []string{"/bundles/current", newBundle(t), "/secrets/tokens", write(t, "tokens", token)}
	server := parseManifests(t, adapt(t, read(t, "kubernetes/server.yaml"), mounts...))[0]
	pacstest.Run(t, program(t), append([]string{"doctor"}, server.arguments()[1:]...)...)
	gateway := parseManifests(t, adapt(t, read(t, "kubernetes/gateway.yaml"), append(mounts, "/spool", t.TempDir(), examplePACS, newArchive(t))...))[0]
	pacstest.Run(t, program(t), "doctor", "--config", write(t, "serve.yaml", gateway.Data["serve.yaml"]))
}

func TestTheJobsIndexesScoreEachFileOnce(t *testing.T) {
	bundle, scans, scores := newBundle(t), t.TempDir(), t.TempDir()
	for picture := range servetest.Picture(40) {
		require.NoError(t, os.WriteFile(filepath.Join(scans, fmt.Sprint(picture, ".dcm")), servetest.DICOM(t, picture+1), 0o600))
	}
	text := adapt(t, read(t, "kubernetes/score.yaml"), "/bundles/current", bundle, "/scans", scans, "/scores", scores)
	for index := range parseManifests(t, text)[0].Spec.Completions {
		pod := parseManifests(t, adapt(t, text, "$(JOB_COMPLETION_INDEX)", strconv.Itoa(index)))[0]
		pacstest.Run(t, program(t), pod.arguments()...)
	}
	rows := func(path string) []string { return strings.Split(strings.TrimSpace(read(t, path)), "\n")[1:] }
	parts, err := filepath.Glob(filepath.Join(scores, "part-*"))
	require.NoError(t, err)
	var sharded []string
	for _, part := range parts {
		sharded = append(sharded, rows(part)...)
	}
	whole := filepath.Join(scores, "whole.csv")
	pacstest.Run(t, program(t), "score", "--bundle", bundle, "--out", whole, scans)
	assert.ElementsMatch(t, rows(whole), sharded)
	assert.Len(t, sharded, 40)
}
