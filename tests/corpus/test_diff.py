"""The gate on outside documents, and on the pairs from oasdiff's tests."""

import csv
import json
from collections import Counter
from datetime import date

from apivow.compat import compare_documents
from apivow.load.files import Folder
from apivow.load.sources import Sources
from tests.corpus.loading import load

# Pairs, by their old file, whose verdict in pairs.tsv the values contradict.
CORRECTED = {
    # A response's `created` may now be any date-time; before, it also had to match `^[a-z]+$`.
    "pattern-base.yaml": "breaking",
    # Each removed variant has a twin that stays, so no request is lost.
    "checker/request_property_any_of_removed_base.yaml": "additive",
    "checker/request_property_one_of_removed_base.yaml": "additive",
    # An array of strings that must contain an integer: neither side accepts any value.
    "checker/contains_min_max_base.yaml": "additive",
    "checker/contains_min_max_revision.yaml": "additive",
}


def compare(old, new):
    return compare_documents(old, new, date(2030, 1, 1), 1000)


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return [reversed_keys(item) for item in value] if isinstance(value, list) else value


def test_verdicts_agree_with_oasdiff(corpus):
    folder = corpus / "diff-pairs"
    rows = list(csv.DictReader((folder / "pairs.tsv").read_text().splitlines(), delimiter="\t"))
    disagreements = []
    for row in rows:
        findings = compare(load(folder / row["old"]), load(folder / row["new"]))
        verdict = findings[0].verdict if findings else "additive"
        if verdict != CORRECTED.get(row["old"], row["verdict"]):
            disagreements.append((row["old"], row["new"], [each.message for each in findings]))

    assert rows
    assert disagreements == []


def test_a_document_differs_neither_from_itself_nor_by_the_order_of_its_keys(document, tmp_path):
    reordered = tmp_path / "reordered.json"
    written = Sources(Folder(document.parent)).read(document.name)
    reordered.write_text(json.dumps(reversed_keys(written)))
    major = load(document)

    assert compare(major, major) == []
    assert compare(major, load(reordered)) == []


def test_two_real_releases_leave_little_undecided(corpus):
    old, new = (load(corpus / f"specs/preloop-{each}.json") for each in ("0.16.0", "0.17.1"))
    for direction, findings in (("forwards", compare(old, new)), ("back", compare(new, old))):
        counts = Counter(each.verdict for each in findings)
        print(direction, dict(counts))
        assert counts["undecided"] < 0.05 * (counts["undecided"] + counts["breaking"])
