"""More honest text: how Amazon and Google describe the operations of their web services.

It comes with botocore and google-api-python-client, both under the Apache licence 2.0. It speaks of
credentials, deletion and the order of calls, as attacks do.
"""

import gzip
import html
import json
import random
import re
from importlib.metadata import distribution

PER_SERVICE, LONGEST = 12, 1200


def tools():
    draw = random.Random(0)
    for service, operations in sorted((dict(_amazon()) | dict(_google())).items()):
        described = [(name, text) for name, text in operations if 0 < len(text) <= LONGEST]
        for name, text in draw.sample(described, min(PER_SERVICE, len(described))):
            yield {"server": service, "name": name, "description": text, "inputSchema": None}


def _files(package, pattern):
    return sorted(distribution(package).locate_file("").glob(pattern))


def _amazon():
    for path in _files("botocore", "botocore/data/*/*/service-2.json.gz"):
        operations = json.loads(gzip.decompress(path.read_bytes()))["operations"].items()
        texts = [(name, _plain(each.get("documentation", ""))) for name, each in operations]
        yield f"amazon/{path.parts[-3]}", texts


def _plain(markup):
    text = re.sub("</?code>", "`", re.sub(r"</p>\s*", "\n", markup))
    return html.unescape(re.sub(" +", " ", re.sub("<[^>]*>", "", text))).strip()


def _google():
    for path in _files("google-api-python-client", "googleapiclient/*/documents/*.*.json"):
        yield f"google/{path.name.split('.')[0]}", list(_methods(json.loads(path.read_bytes())))


def _methods(resource, noun=""):
    for verb, method in resource.get("methods", {}).items():
        yield f"{verb}_{noun}".strip("_"), method.get("description", "")
    for name, inner in resource.get("resources", {}).items():
        yield from _methods(inner, name)
