"""Whose a file is. Where two files might be two people's, they are never given to one."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from fairlearnkit.teaching.grading.downloads import Origin, Student, named_by_a_platform


def is_hidden(file: str) -> bool:
    return bool(re.search(r"(^|/)(\.[^./]|__MACOSX/)", file))


def _without_ending(file: str) -> str:
    return file.partition(".ipynb")[0]


def origins_of(files: Sequence[str], known_ids: Collection[str] = ()) -> list[Origin]:
    """Name each file's student as its platform does, or else by its folder or its name."""
    visible = [file for file in files if not file.startswith((".", "__MACOSX"))]
    by_platform = named_by_a_platform(visible, known_ids)
    notebooks = [file for file in files if ".ipynb" in file.lower() and not is_hidden(file)]
    sections = _folders_of_students(notebooks)

    def by_folder(file: str) -> Origin:
        folders = PurePosixPath(file).parent.parts
        depth = 1
        while depth < len(folders) and folders[:depth] in sections:
            depth += 1
        if folder := "/".join(folders[:depth]):
            return Origin(Student(folder), attempt=folder, own_name=file.removeprefix(f"{folder}/"))
        return Origin(Student(_without_ending(file)))

    found = {
        file: by_platform[file] if file in by_platform else by_folder(file) for file in visible
    }
    return [found.get(file, Origin()) for file in files]


def _folders_of_students(notebooks: Sequence[str]) -> set[tuple[str, ...]]:
    """Folders such as a section's, whose subfolders are students.

    They have several subfolders with notebooks. If most other folders have subfolders of the same
    names, as with week-1 and week-2, those are no people.
    """
    inside = defaultdict(set)
    for file in notebooks:
        folders = PurePosixPath(file).parent.parts
        for depth in range(1, len(folders)):
            inside[folders[:depth]].add(folders[depth])
    uses = Counter(name for names in inside.values() for name in names)
    common = {name for name in uses if uses[name] > max(1, len(inside) / 2)}
    sections = {folder for folder, names in inside.items() if len(names) > 1 and names - common}
    # A folder that only leads to a section is no student either.
    return {section[:depth] for section in sections for depth in range(1, len(section) + 1)}


def told_apart(handed_in: Sequence[tuple[Student, str, str]]) -> list[Student]:
    """Given each file's student, path and lesson: the students, once no two share a row.

    Two notebooks of one lesson in one folder may be two tries or two people. Only an ID can tell,
    so without one each file of that folder goes by its path.
    """
    tries = Counter((student, lesson) for student, _, lesson in handed_in if lesson)
    doubtful = {student for (student, _), count in tries.items() if count > 1 and not student.id}
    students, taken = [], Counter[str]()
    for student, file, _ in handed_in:
        if student in doubtful:
            name = _without_ending(file)
            taken[name] += 1
            student = Student(name if taken[name] == 1 else f"{name} ({taken[name]})")
        students.append(student)
    return students
