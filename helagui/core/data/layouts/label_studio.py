"""Label Studio's ways: its tasks, its own columns, and its names for files."""

import re
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

OWN_COLUMNS = {"id", "annotator", "annotationid", "createdat", "updatedat", "leadtime", "agreement"}
"""Beside these, an export has the task's data and what the annotators chose."""


def is_export(headers: list[str]) -> bool:
    return "annotator" in headers or "annotationid" in headers


def flatten_task(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A record for each annotation, as in the CSV export. Any other record stays as it is.

    A model's predictions are not labels, and nor is an annotation that was skipped.
    """
    annotations = record.get("annotations", record.get("completions"))
    if not (isinstance(record.get("data"), dict) and isinstance(annotations, list)):
        return [record]
    made = [a for a in annotations if isinstance(a, dict) and not a.get("was_cancelled")]
    return [{"annotator": ""} | record["data"] | _choices(a) for a in made or [{}]]


def _choices(annotation: dict[str, Any]) -> dict[str, list[str]]:
    choices: dict[str, list[str]] = {}
    for result in annotation.get("result") or []:
        value = result.get("value", {})
        chosen = value.get("choices") or ["/".join(path) for path in value.get("taxonomy", [])]
        if chosen:
            choices.setdefault(result.get("from_name", "choice"), []).extend(chosen)
    return choices


def spellings(text: str) -> list[str]:
    """The paths that a cell may stand for: itself, then without a URL's or an upload's parts."""
    path = text
    if re.match(r"\w{2,}://[^\[\]]*$|/data/", text):
        address = urlsplit(text)
        path = parse_qs(address.query).get("d", [unquote(address.path)])[0]
    uploaded = re.sub(r"(^|/)[0-9a-f]{8}-([^/]+)$", r"\1\2", path)
    return list(dict.fromkeys([text, path, uploaded]))


def as_uploaded(name: str) -> str:
    """An upload's name loses its spaces and punctuation."""
    return re.sub(r"[^-\w.]", "", name.replace(" ", "_"))
