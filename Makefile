PREFIX ?= /usr/local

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

.PHONY: build test demo install codecs clean

build: codecs $(RUNTIME)
	go build -o bin/currimae ./cmd/currimae

test: codecs $(RUNTIME)
	CURRIMAE_ONNXRUNTIME=$(abspath $(RUNTIME)) go test ./...

demo: build
	bin/currimae demo $(if $(DATA),--data "$(DATA)")

install: build
	install -D bin/currimae "$(DESTDIR)$(PREFIX)/bin/currimae"
	install -D -m 644 $(RUNTIME) "$(DESTDIR)$(PREFIX)/lib/currimae/$(notdir $(RUNTIME))"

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
