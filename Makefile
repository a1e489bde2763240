PREFIX ?= /usr/local
# Not every shell expands the ~ of PREFIX=~/.local.
TARGET = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd
export GOFLAGS := $(shell go env GOFLAGS) -tags=onnx

# Microsoft publishes ONNX Runtime for the CPU inside its npm package.
RUNTIME_VERSION := 1.31.1
RUNTIME_SHA256 := d7a3de2b1bba92614abc74af909cc0ba4f4dd5347735418794edeb58cfef2d22
RUNTIME_ARCH := $(if $(filter aarch64,$(shell uname -m)),arm64,x64)
RUNTIME := bin/libonnxruntime.so.1

# pkg-config names of the image codecs, and the Debian packages that hold them.
CODECS := libjpeg libopenjp2 charls libdeflate
CODEC_PACKAGES := pkg-config libjpeg-dev libopenjp2-7-dev libcharls-dev libdeflate-dev

SHARED ?= ../shared
LINTER := .cache/bin/golangci-lint

# The program looks for its libraries in ../lib/currimae, where the archive has them, before the system's folders.
LDFLAGS = -r $$ORIGIN/../lib/currimae -X github.com/currimae/currimae/deploy/version.release=$(VERSION)

.PHONY: build test test-race test-without-vnni lint demo install dist codecs clean

build: codecs $(RUNTIME)
	go build -ldflags '$(LDFLAGS)' -o bin/currimae ./cmd/currimae

test: codecs $(RUNTIME)
	CURRIMAE_ONNXRUNTIME=$(abspath $(RUNTIME)) go test -timeout=20m ./...

test-race: codecs $(RUNTIME)
	CURRIMAE_ONNXRUNTIME=$(abspath $(RUNTIME)) go test -race -timeout=1h ./...

# valgrind's processor has AVX2 only, on which a careless int8 kernel saturates.
test-without-vnni: codecs $(RUNTIME)
	CURRIMAE_ONNXRUNTIME=$(abspath $(RUNTIME)) GODEBUG=asyncpreemptoff=1 \
		go test ./export -run ReducedPrecisions -exec 'valgrind --quiet --tool=none'

lint: codecs $(LINTER)
	go vet ./...
	$(LINTER) run

$(LINTER):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

demo: build
	bin/currimae demo $(if $(DATA),--data "$(DATA)")

install: build
	deploy/archive/lay-out "$(TARGET)"

dist: LDFLAGS += -s
dist: build
	deploy/archive/pack currimae-$(VERSION)-linux-$$(go env GOARCH)

codecs:
	@if pkg-config --exists $(CODECS) 2>/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(CODEC_PACKAGES); \
	else \
		echo "The image codecs are missing. Run: sudo apt-get install $(CODEC_PACKAGES)" >&2; exit 1; \
	fi

$(RUNTIME):
	@mkdir -p bin
	set -e; download=$$(mktemp -d); trap 'rm -rf "$$download"' EXIT; cd "$$download"; \
	archive=$$(npm pack --silent onnxruntime-node@$(RUNTIME_VERSION)); \
	echo "$(RUNTIME_SHA256)  $$archive" | sha256sum --check --quiet; \
	tar -xzOf "$$archive" package/bin/napi-v6/linux/$(RUNTIME_ARCH)/$(notdir $@) > "$(abspath $@).part"
	mv $@.part $@

clean:
	rm -rf bin .cache

.PHONY: check-archive check-install check-readme check-slurm

# docs/deployment.md says what these need. All but check-install must run as root.
check-archive: dist
	deploy/checks/archive bin/currimae-$(VERSION)-linux-$$(go env GOARCH).tar.gz

check-install check-readme:
	deploy/checks/$(@:check-%=%)

check-slurm: build
	deploy/checks/slurm

# conda-forge's CUDA build of ONNX Runtime does not name the CUDA libraries that it loads, so they are listed too.
CONDA ?= micromamba
CUDA_RUNTIME := bin/cuda/lib/libonnxruntime.so.1
CUDA_PACKAGES := 'onnxruntime-cpp=1.26.0=*cuda129' cuda-cudart cuda-nvrtc libcublas libcufft libcurand libcusparse cudnn

.PHONY: cuda check-gpu check-gpu-training

cuda: build bin/currimae-cuda

$(CUDA_RUNTIME):
	@command -v $(CONDA) >/dev/null || { echo "Install micromamba, or set CONDA to mamba or conda." >&2; exit 1; }
	CONDA_OVERRIDE_CUDA=12.9 $(CONDA) create --yes --quiet --prefix "$(CURDIR)/bin/cuda" \
		--override-channels --channel conda-forge $(CUDA_PACKAGES)

# That build needs its own libstdc++, so the search path must be set before the program loads the system's.
bin/currimae-cuda: | $(CUDA_RUNTIME)
	printf '%s\n' '#!/bin/sh' 'bin=$$(dirname "$$(readlink -f "$$0")")' \
		'export CURRIMAE_ONNXRUNTIME="$$bin/$(CUDA_RUNTIME:bin/%=%)"' \
		'export LD_LIBRARY_PATH="$$bin/cuda/lib$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}"' \
		'exec "$$bin/currimae" "$$@"' > $@
	chmod +x $@

check-gpu: cuda
	@test -d "$(BUNDLE)" -a -d "$(IMAGES)" || { echo "Usage: make check-gpu BUNDLE=DIR IMAGES=DIR" >&2; exit 1; }
	go test ./serve/gpucheck -count=1 -v -timeout=1h -args -program "$(CURDIR)/bin/currimae-cuda" \
		-bundle "$$(realpath "$(BUNDLE)")" -images "$$(realpath "$(IMAGES)")"

check-gpu-training: cuda
	@test -x "$(PYTHON)" || { echo "Usage: make check-gpu-training PYTHON=FILE" >&2; exit 1; }
	CURRIMAE_SHARED="$(abspath $(SHARED))" LD_LIBRARY_PATH="$(CURDIR)/bin/cuda/lib" go test ./training/gpucheck -count=1 -v -timeout=2h \
		-args -program "$(CURDIR)/bin/currimae-cuda" -python "$(PYTHON)"

# The comparison with the Python peer needs the test data, micromamba and dcmtk.
PEER := .cache/peer
PEER_PYTHON = $(shell .ci/environment python)/bin/python

.PHONY: bench soak

bench: build $(PEER)/bundle
	bin/currimae bench --bundle $(PEER)/bundle --out $(PEER) $(SHARED)/data/fullsize
	benchmarks/beside-peer $(PEER_PYTHON) $(SHARED)/peers $(PEER)
	CURRIMAE_ONNXRUNTIME=$(abspath $(RUNTIME)) go run ./benchmarks/gateway $(PEER)/bundle $(PEER)/inputs/*.dcm
	$(PEER_PYTHON) -B benchmarks/score_peer.py $(SHARED)/peers $(PEER) --binary bin/currimae
	benchmarks/train-beside-peer $(PEER_PYTHON) $(SHARED)/peers

soak: build
	@test -d "$(BUNDLE)" || { echo "Usage: make soak BUNDLE=DIR [FOR=30m]" >&2; exit 1; }
	go run ./benchmarks/soak bin/currimae "$(BUNDLE)" $(or $(FOR),30m) dicomio/testdata/files/* $(wildcard $(SHARED)/data/fullsize/*/*)

$(PEER)/bundle: | build
	$(PEER_PYTHON) $(SHARED)/peers/prepare.py $(PEER)
	bin/currimae export --arch vit-s16 --preprocess imagenet --task multilabel --classes a,b,c,d,e,f \
		--weights soup=$(PEER)/vit-s-1.safetensors --weights m2=$(PEER)/vit-s-2.safetensors \
		--weights m3=$(PEER)/vit-s-3.safetensors --ensemble ge2=soup,m2 --ensemble ge3=soup,m2,m3 \
		--calibrate $(SHARED)/data/cxr_nih14/test/images --out $@
