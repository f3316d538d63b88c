"""More honest text: how Amazon, Google and Tencent describe their web services' operations.

It comes with botocore, google-api-python-client and tencentcloud-sdk-python, all under the Apache
licence 2.0. It speaks of credentials, deletion and the order of calls, as attacks do.
"""

import gzip
import html
import json
import random
import re
from importlib.metadata import distribution

PER_SERVICE, PARAMETERS, LONGEST, LONGEST_PARAMETER = 12, 2, 1200, 400
_METHOD = re.compile(r'def (\w+)\(self, request\):\s+r?"""(.*?)\s+:param request', re.DOTALL)
_REQUEST = re.compile(r"class (\w+)Request\(AbstractModel\):(.*?)self\._", re.DOTALL)
_FIELD = re.compile(r":param _(\w+): (.*?)\s+:type ", re.DOTALL)


def tools():
    draw = random.Random(0)
    for service, operations in sorted(dict([*_amazon(), *_google(), *_tencent()]).items()):
        described = [each for each in operations if 0 < len(each[1]) <= LONGEST]
        for name, text, fields in draw.sample(described, min(PER_SERVICE, len(described))):
            short = [each for each in fields if 0 < len(each[1]) <= LONGEST_PARAMETER]
            drawn = draw.sample(short, min(PARAMETERS, len(short)))
            schema = {"properties": {key: {"description": about} for key, about in drawn}}
            yield {"server": service, "name": name, "description": text, "inputSchema": schema}


def _files(package, pattern):
    return sorted(distribution(package).locate_file("").glob(pattern))


def _amazon():
    for path in _files("botocore", "botocore/data/*/*/service-2.json.gz"):
        service = json.loads(gzip.decompress(path.read_bytes()))
        yield f"amazon/{path.parts[-3]}", list(_operations(service))


def _operations(service):
    for name, operation in service["operations"].items():
        members = service["shapes"].get(operation.get("input", {}).get("shape"), {}).get("members")
        fields = [(key, _plain(member)) for key, member in (members or {}).items()]
        yield name, _plain(operation), fields


def _plain(part):
    return _without_markup(part.get("documentation", ""))


def _without_markup(markup):
    text = re.sub("</?code>", "`", re.sub(r"</p>\s*", "\n", markup))
    return html.unescape(re.sub(" +", " ", re.sub("<[^>]*>", "", text))).strip()


def _google():
    for path in _files("google-api-python-client", "googleapiclient/*/documents/*.*.json"):
        service = json.loads(path.read_bytes())
        schemas = service.get("schemas", {})
        yield f"google/{path.name.split('.')[0]}", list(_methods(service, schemas))


def _methods(resource, schemas, noun=""):
    for verb, method in resource.get("methods", {}).items():
        body = schemas.get(method.get("request", {}).get("$ref"), {})
        members = method.get("parameters", {}) | body.get("properties", {})
        # Their order in the file is arbitrary.
        fields = sorted((key, member.get("description", "")) for key, member in members.items())
        yield f"{verb}_{noun}".strip("_"), method.get("description", ""), fields
    for name, inner in resource.get("resources", {}).items():
        yield from _methods(inner, schemas, name)


def _tencent():
    for path in _files("tencentcloud-sdk-python", "tencentcloud/*/v*/*_client.py"):
        requests = dict(_REQUEST.findall(path.with_name("models.py").read_text("utf-8")))
        operations = [
            (name, _without_markup(text), _fields(requests.get(name, "")))
            for name, text in _METHOD.findall(path.read_text("utf-8"))
        ]
        yield f"tencent/{path.parts[-3]}", operations


def _fields(docstring):
    return [(key, _without_markup(text)) for key, text in _FIELD.findall(docstring)]
