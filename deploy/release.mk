# A release: make release VERSION=v1.2.3 REGISTRY=HOST/PATH, and then release-push with the same.

REGISTRY      ?=
DIST          ?= bin/dist
PLATFORMS     ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
ARCHITECTURES ?= amd64 arm64
MAJORS        ?= 14 15 16 17 18
HELM          ?= helm

CHART = $(DIST)/pgsteady-$(VERSION:v%=%).tgz

# A cluster may know its image only by name, so no release may reuse the tag of another.
RELEASED_OPERATOR = $(REGISTRY)/pgsteady:$(VERSION)
released_postgres = $(REGISTRY)/pgsteady-postgres:$(1)-$(VERSION)
RELEASED_IMAGES   = $(RELEASED_OPERATOR) $(foreach major,$(MAJORS),$(call released_postgres,$(major)) $(call released_postgres,$(major))-extended)

build_image    = buildah bud --layers --isolation=chroot --platform=linux/$$arch $(BASE_IMAGE:%=--build-arg BASE=%)
build_postgres = $(build_image) --file=deploy/images/postgres.Containerfile --build-arg PG_MAJOR=$$major

.PHONY: release release-archives release-chart release-images release-push has-registry always

release: release-archives release-chart release-images ## Build the archives, the chart and the images of a release

release-archives: $(PLATFORMS:%=$(DIST)/bin/%/pgsteady)
	set -e; for platform in $(PLATFORMS); do \
		cp LICENSE "$(DIST)/bin/$$platform"; \
		tar -czf "$(DIST)/pgsteady-$(VERSION)-$$platform.tar.gz" -C "$(DIST)/bin/$$platform" pgsteady $(PLUGIN_NAMES) LICENSE; \
	done
	cd "$(DIST)" && sha256sum pgsteady-$(VERSION)-*.tar.gz >SHA256SUMS

release-chart: has-registry
	rm -rf "$(DIST)/chart" && mkdir -p "$(DIST)" && cp -RL deploy/chart "$(DIST)/chart"
	sed -e 's|^  repository: .*|  repository: $(REGISTRY)/pgsteady|' \
		-e 's|^postgresImages: .*|postgresImages: {$(foreach major,$(MAJORS),"$(major)": "$(call released_postgres,$(major))",)}|' \
		deploy/chart/values.yaml >"$(DIST)/chart/values.yaml"
	$(HELM) package "$(DIST)/chart" --version=$(VERSION:v%=%) --app-version=$(VERSION) --destination="$(DIST)"

# Another architecture than the machine's needs QEMU. A list that exists would grow, so it goes first.
release-images: has-registry $(ARCHITECTURES:%=$(DIST)/bin/linux-%/pgsteady) $(ARCHITECTURES:%=$(DIST)/bin/linux-%/pgsteady-agent)
	for image in $(RELEASED_IMAGES); do buildah manifest rm $$image 2>/dev/null; buildah manifest create $$image || exit; done
	set -e; for arch in $(ARCHITECTURES); do \
		$(build_image) --manifest=$(RELEASED_OPERATOR) --build-arg TARGETARCH=$$arch --file=deploy/images/operator.Containerfile "$(DIST)"; \
		for major in $(MAJORS); do \
			$(build_postgres) --target=plain --manifest=$(call released_postgres,$$major) deploy/images; \
			$(build_postgres) --target=extended --manifest=$(call released_postgres,$$major)-extended deploy/images; \
		done; \
	done

# The chart goes last, so that it never names an image that is not there.
release-push: has-registry ## Push the images and the chart that release built
	set -e; for image in $(RELEASED_IMAGES); do buildah manifest push --all $$image docker://$$image; done
	$(HELM) push "$(CHART)" oci://$(REGISTRY)/charts

$(DIST)/bin/%/pgsteady: always
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build -ldflags "-s -w -X main.version=$(VERSION)" -o "$@" ./cmd/pgsteady
	$(call link_plugin,$(@D))

$(DIST)/bin/linux-%/pgsteady-agent: always
	GOOS=linux GOARCH=$* go build -ldflags "-s -w" -o "$@" ./cmd/pgsteady-agent

has-registry:
	$(if $(REGISTRY),,$(error Set REGISTRY to where the images go, as HOST/PATH))
