from datetime import date
from typing import Any

import click

from apivow.cli.gate import compare_revisions, conclude, judged, under
from apivow.cli.output import progress
from apivow.cli.revisions import revision_of, surroundings, with_overlays
from apivow.common.memory import gc_paused
from apivow.compat import compare_documents
from apivow.contract.settings import Settings
from apivow.load.git import Commit


def diff(
    old: str, new: str, config_file: str | None, format_: str, today: date, **flags: Any
) -> None:
    if [old, new, config_file].count("-") > 1:
        raise click.UsageError("Standard input can be read only once, so give `-` only once.")
    before, after = revision_of(old, is_baseline=True), revision_of(new)
    if before.is_folder != after.is_folder:
        raise click.UsageError("Give two files, or two folders.")
    if config_file:
        if (source := revision_of(config_file)).is_folder:
            raise click.UsageError("`--config` takes a file.")
        config = proposed = source.config()
    else:
        config, proposed = surroundings(before).config(), surroundings(after).config()
    with progress("Comparing"), gc_paused():
        if before.is_folder:
            projects = before.project(), after.project()
            with after.errors_placed():
                findings = compare_revisions(before, *projects, today)
        else:
            limit = Settings().max_body_bytes
            day = min(before.files.day(), today) if isinstance(before.files, Commit) else None
            before, after = with_overlays(before, after)
            # An overlay shows that the document is a project's, whose SDKs' names are promised.
            has_sdks = before.has_overlay() or after.has_overlay()
            documents = before.document(), after.document()
            findings = compare_documents(*documents, today, limit, day, has_sdks=has_sdks)
    root = surroundings(after).root
    conclude(judged(under(after.root, findings), config, proposed, root, **flags), format_)
