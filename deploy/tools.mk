.PHONY: tools

tools: $(INSTALLED) ## Install the pinned Terraform, tflint, Packer, shellcheck and checkov under .services/tools
	@deploy/tools
