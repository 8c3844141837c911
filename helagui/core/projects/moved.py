"""Finding a project's queries again after their folder has moved."""

import os
from collections import Counter
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.base.progress import report
from helagui.core.data.layouts.file_index import FileIndex
from helagui.core.images.identity import digests
from helagui.core.projects.project import Project


def find_moved(project: Project, folder: Path) -> dict[str, str]:
    """The new place below `folder` of each missing query that has exactly one.

    Cameras reuse names, so a match must agree in its folders too, and most of those whose
    contents the project knows must agree in that.
    """
    index, listed, places = FileIndex(folder), project.listed_queries, {}
    for number, ref in enumerate(listed):
        report("Looking for the queries", number, len(listed))
        if not os.path.exists(ref) and len(found := index.find(ref)) == 1:
            places[ref] = found[0]
    claims = Counter(places.values())
    places = {old: new for old, new in places.items() if claims[new] == 1}
    if not places:
        raise UserError(f"The missing images are not in {folder}. Choose the folder that moved.")
    hashes = {project.resolve(file): key for file, key in project.labels.landmarks.items()}
    hashes |= {ref: example.key for ref, (_, example) in project.origins.items()}
    checked = {places[old]: key for old, key in hashes.items() if old in places}
    found_hashes = digests(list(checked))
    others = [
        new
        for new, now in zip(checked, found_hashes, strict=True)
        if not now.startswith(checked[new])
    ]
    if 2 * len(others) > len(checked):
        raise UserError(f"{others[0]} has the right name but is another picture. Choose again.")
    return places
