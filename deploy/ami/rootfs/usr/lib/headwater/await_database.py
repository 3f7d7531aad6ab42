#!/opt/headwater/bin/python
"""Returns when the database answers. An external one may still be on its way."""

import os
import sys
import time

import psycopg

while True:
    try:
        psycopg.connect(os.environ["HEADWATER_DATABASE_URL"], connect_timeout=5).close()
        break
    except psycopg.ProgrammingError:  # its message may quote the password
        sys.exit("HEADWATER_DATABASE_URL is not a PostgreSQL URL. Special characters must be %-encoded.")
    except psycopg.OperationalError as error:
        print("Waiting for the database:", str(error).partition("\n")[0], flush=True)
        time.sleep(10)
