"""hash_logins.py HTPASSWD <LOGINS.json: prints an htpasswd file for those logins and the sandbox's own."""

import json
import os
import subprocess
import sys

# bcrypt reads no further, and htpasswd refuses a much longer password.
BCRYPT_BYTES = 72

logins = {os.environ["SANDBOX_REGISTRY_USER"]: os.environ["SANDBOX_REGISTRY_PASSWORD"], **json.load(sys.stdin.buffer)}
for user, password in logins.items():
    # As an argument, because from its input htpasswd takes one line only.
    subprocess.run([sys.argv[1], "-nbB", "-C", "4", user, password.encode()[:BCRYPT_BYTES]], check=True)
