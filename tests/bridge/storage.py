"""Run by Hermes' own Python: each line of stdin is a call of its `SessionDB`."""

import json
import sys

from hermes_state import SessionDB

database = SessionDB()
print("ready", flush=True)
for line in sys.stdin:
    method, arguments, named = json.loads(line)
    print(json.dumps(getattr(database, method)(*arguments, **named), default=str), flush=True)
database.close()
