"""The product's settings, cut off from the developer's own stores and AWS account."""

import atexit
import os
import shutil
import socket
import tempfile

for name in [name for name in os.environ if name.startswith(("HEADWATER_", "AWS_"))]:
    del os.environ[name]

_home = tempfile.mkdtemp(prefix="headwater-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
# A port that we hold and do not listen on: an AWS call that a test has not sent to moto is refused at once.
_nowhere = socket.socket()
_nowhere.bind(("127.0.0.1", 0))
atexit.register(_nowhere.close)
os.environ.update(
    AWS_ENDPOINT_URL="http://{}:{}".format(*_nowhere.getsockname()),
    HEADWATER_HOME=_home,
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
)

from appliance.settings import *  # noqa: E402, F403
from appliance.settings import DATABASES  # noqa: E402

DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # no walk over the static files for each client
