"""Print a new one-time token for the setup page, which creates the first admin."""

import argparse

from appliance.errors import Refusal
from appliance.store import open_store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--if-needed", action="store_true", help="once there is an admin, print nothing and succeed")


def run(options: argparse.Namespace) -> int:
    with open_store():
        from review.setup import token

        if not token.is_done():
            try:
                print(token.issue())
            except OSError as error:
                raise Refusal(f"The token's digest cannot be written to {error.filename}: {error.strerror}.") from None
        elif not options.if_needed:
            raise Refusal("Setup is done. To get in as an admin, sign in with `headwater token NAME --role admin`.")
    return 0
