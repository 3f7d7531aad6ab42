AMI_WORK ?= .services/ami
SHELL_SCRIPTS = $(shell git ls-files -z | xargs -0 awk 'FNR == 1 { if (FILENAME ~ /\.(ba)?sh$$/ || /^\#!.*[\/ ](ba|da)?sh( |$$)/) print FILENAME; nextfile }')

.PHONY: ami ami-stage ami-check ami-rehearsal
ci: ami-check

ami: ami-stage ## Build the image in AWS, with the variables in the file VARIABLES
	@test -f "$(VARIABLES)" || { echo 'Set VARIABLES to a .pkrvars.hcl file: see deploy/ami/README.md.' >&2; exit 2; }
	@mkdir -p dist
	deploy/tools packer init deploy/ami
	deploy/tools packer build -var-file=$(VARIABLES) -var stage=$(AMI_WORK)/stage.tar \
		-var version=$$(basename $(AMI_WORK)/stage/python/*.whl | cut -d- -f2) deploy/ami

ami-stage: $(INSTALLED)
	@tests/services/install
	deploy/ami/stage $(AMI_WORK)/stage

ami-check: ## Check the image's template and units, and every shell script
	deploy/tools packer fmt -check -diff deploy/ami
	deploy/tools packer validate -syntax-only deploy/ami
	deploy/tools shellcheck --external-sources $(SHELL_SCRIPTS)
	deploy/ami/verify-units

ami-rehearsal: ami-stage ## As root: provision a Debian 13 root, boot it without AWS, and use it
	deploy/ami/rehearsal/run $(AMI_WORK)
