TERRAFORM_MODULES := appliance export-role scanned-account
TERRAFORM_EXAMPLES := examples/private examples/external-postgresql

.PHONY: terraform-check terraform-moto

ci: terraform-check

terraform-check: tools ## Check the Terraform: fmt, validate, test, tflint and checkov
	deploy/tools terraform fmt -check -diff -recursive deploy/terraform
	@set -e; for folder in $(TERRAFORM_MODULES) $(TERRAFORM_EXAMPLES); do echo "== $$folder"; \
		deploy/tools terraform -chdir=deploy/terraform/$$folder init -upgrade -backend=false >/dev/null; \
		deploy/tools terraform -chdir=deploy/terraform/$$folder validate; done
	@set -e; for folder in $(TERRAFORM_MODULES); do deploy/tools terraform -chdir=deploy/terraform/$$folder test; done
	deploy/tools tflint --chdir=deploy/terraform --recursive --config=$(CURDIR)/deploy/terraform/.tflint.hcl
	deploy/tools checkov --directory deploy/terraform --framework terraform --quiet --compact

terraform-moto: tools ## Apply both examples to moto, plan again with no change, and upgrade the image
	$(BIN)/pytest --numprocesses 2 --tb=short --show-capture=no tests/terraform/on_moto.py
