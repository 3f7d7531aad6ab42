.PHONY: sign-on-keycloak

sign-on-keycloak: $(INSTALLED) ## Sign on against Keycloak, which Maven fetches, in Chromium
	$(BIN)/pytest tests/review/people/sign_on/on_keycloak.py
