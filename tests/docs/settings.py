"""Makes the page of settings. Names and defaults come from the source, and each name needs a meaning here."""

import ast
import re

from tests.docs.reference import ROOT, table

INTRODUCTION = """\
# Settings

Settings are environment variables. With none set, Headwater runs on SQLite, without Neo4j or a language model. It also
reads boto3's `AWS_*` variables. The appliance has [a few more](../operator/installing.md#change-settings).
"""
MEANINGS = {
    "HOME": "The folder for the SQLite file and the secret key. `make run` uses `.headwater` in the checkout.",
    "DATABASE_URL": "PostgreSQL's address, as `postgresql://user:password@host:port/database`.",
    "NEO4J_URL": "Neo4j's address, as `bolt://user:password@host:port`. Without it, the database holds the graph.",
    "PUBLIC_URL": "The address that users and jobs call. With `https://`, your proxy must set `X-Forwarded-Proto`.",
    "HOSTS": "Other host names to answer to, separated by commas.",
    "SECRET_KEY": "Django's key, generated if unset. Set it when several web servers share sessions.",
    "CERTIFICATE": "The proxy's certificate as a PEM file, so that `doctor` can check its expiry.",
    "IMAGE": "The appliance sets this, so that `doctor` gives advice that fits it.",
    "WORKERS": "How many tasks a worker runs at once, its event readers on PostgreSQL, and how many processes "
    "`headwater scan` uses. The default is one for each core, from 2 to 8, and 2 on SQLite. The appliance sets 4.",
    "WEB_PROCESSES": "How many web processes run, each with 8 threads. The appliance sets 4.",
    "LOG_LEVEL": "`info`, `warning` or `error`. The default is `info`, or `warning` on a terminal.",
    "EVENT_MEGABYTES": "The largest request of runtime events, after decompression.",
    "EVENT_DAYS": "How long runtime events are kept. Their edges and evidence stay.",
    "RUN_DAYS": "How long reported runs are kept. A job's latest run and a dataset's last write stay.",
    "SPLINE_URL": "The address of a Spline server that needs a bearer token.",
    "SPLINE_TOKEN": "That token. It is sent to no other server.",
    "MODEL_URL": "vLLM's address, ending in `/v1`.",
    "MODEL": "The model's name. If unset, Headwater uses its default model, or else the server's first.",
    "MODEL_KEY": "vLLM's API key.",
    "MODEL_REQUESTS": "How many requests a worker sends to the model at once.",
    "MODEL_SECONDS": "The time limit for a request about a gap.",
    "PASSWORDS": "Set this to `off` to refuse all passwords.",
    "OIDC_ISSUER": "The provider's `issuer`, exactly. Setting it turns on single sign-on.",
    "OIDC_CLIENT_ID": "The client's id.",
    "OIDC_CLIENT_SECRET": "The client's secret. Leave it unset for a public client.",
    "OIDC_GROUPS": "The role and accounts that each group grants, as JSON.",
    "OIDC_GROUPS_CLAIM": "The claim that holds the groups, or a path such as `realm_access.roles`.",
    "OIDC_SCOPES": "The scopes to request besides `openid`.",
    "OIDC_CA_FILE": "A PEM file with the only authority to trust for the provider.",
    "OIDC_PROXY": "The proxy for calls to the provider. `HTTPS_PROXY` is not used for them.",
    "OIDC_TOKEN_DAYS": "How long a person's API tokens work after their last single sign-on.",
    "TOKEN": "The API token that `headwater check` uses.",
}
TAKE_A_DEFAULT = {"text", "number", "choice", "get"}


def variables():
    """Maps each variable that the source reads to its default, or to "" if it has no constant one."""
    found = {}
    for file in sorted((ROOT / "appliance").rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            match node:
                case ast.Call(
                    func=ast.Name(id=reader) | ast.Attribute(attr=reader), args=[ast.Constant(str(name)), *rest]
                ) if re.fullmatch(r"HEADWATER_\w*[A-Z]", name):
                    constant = reader in TAKE_A_DEFAULT and rest and isinstance(rest[0], ast.Constant)
                    found[name] = found.get(name) or (str(rest[0].value) if constant else "")
    return found


def page():
    defaults = variables()
    meanings = {f"HEADWATER_{name}": meaning for name, meaning in MEANINGS.items()}
    assert not (differing := defaults.keys() ^ meanings.keys()), f"Add to MEANINGS, or remove from it: {differing}"
    rows = [(f"`{name}`", defaults[name] and f"`{defaults[name]}`", meaning) for name, meaning in meanings.items()]
    return f"{INTRODUCTION}\n{table(('Variable', 'Default', 'Meaning'), rows)}"
