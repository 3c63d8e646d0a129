"""Read the names that Canvas, Moodle, Blackboard and D2L give to the files of a download."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

NOTEBOOK = re.compile(r"\.ipynb(-\d+(?=\.))?(\.json|\.txt)?$", re.IGNORECASE)  # as browsers end it
# Each may stand in any folder. The default group of Moodle has no number.
MOODLE = re.compile(
    r"(?:^|/)(?P<attempt>(?P<name>[^/]+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]*)[_/]*(?P<own>.*)"
)
BLACKBOARD = re.compile(
    r"(?:^|/)(?P<attempt>(?P<stem>[^/]+_[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5}))"
    r"(?:_(?P<own>[^/]+)|\.txt)$"
)
D2L = re.compile(
    r"(?:^|/)(?P<attempt>(?P<id>\d+)-\d+ - (?P<name>[^/]+?) - "
    r"(?P<day>[^/-]*\d{4}),? (?P<time>\d{3,4}(?: [AP]M)?))(?: - |/)(?P<own>.+)"
)
CANVAS_ANONYMOUS = re.compile(
    r"(?:^|/)(?P<late>LATE_)?(?P<name>(?P<id>anon_[a-zA-Z\d]{5}))_(?:\d+_(?P<own>[^/]+)|\w{4}\.html)$"
)
_AFTER_A_NAME = r"(?P<late>_LATE|_late)?_(?P<id>\d+)_(?:\d+_(?P<own>[^/]+)|(?:text|link)\.html)$"
CANVAS = re.compile(r"(?:^|/)(?P<name>[^/_]+(?:_\D[^/_]*)*?)" + _AFTER_A_NAME)
# Canvas leaves the number at the end of a group's name, as in team_3, beside the two of its own.
CANVAS_GROUP = re.compile(r"(?:^|/)(?P<name>[^/_]+(?:_\D[^/_]*)*?_\d{1,3})" + _AFTER_A_NAME)


class Student(NamedTuple):
    name: str
    id: str = ""  # only a learning platform gives one


class Origin(NamedTuple):
    """What a file's name says of it."""

    student: Student = Student("")
    system: str = ""
    attempt: str = ""  # shared by the files that were handed in together
    own_name: str = ""  # its path among those, as the student had it
    is_late: bool = False
    time: datetime | None = None
    doubt: str = ""  # why the name could be read in another way


def _by_moodle(file: str) -> Origin | None:
    if not (found := MOODLE.search(file)):
        return None
    student = Student(found["name"], found["id"] or "")
    return Origin(student, "Moodle", found["attempt"], found["own"])


def _by_d2l(file: str) -> Origin | None:
    if not (found := D2L.search(file)):
        return None
    time = None
    with suppress(ValueError):  # another language's date
        time = datetime.strptime(f"{found['day']} {found['time']:0>7}", "%b %d, %Y %I%M %p")
    return Origin(
        Student(found["name"], found["id"]), "D2L", found["attempt"], found["own"], time=time
    )


def _by_blackboard(files: Sequence[str]) -> Iterator[tuple[str, Origin]]:
    """A name runs from the assignment's title into the username. The title is what all share."""
    matches = list(filter(None, map(BLACKBOARD.search, files)))
    stems = {found["stem"] for found in matches}
    title, _, _ = os.path.commonprefix(list(stems)).rpartition("_")
    for found in matches:
        username = found["stem"].removeprefix(f"{title}_")
        student, doubt = Student(username, username), ""
        if not title or (len(stems) == 1 and "_" in title):
            student = Student(found["stem"])
            doubt = "its name does not show where the title ends and the username begins"
        time = datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S")
        own_name = found["own"] or ""
        yield (
            found.string,
            Origin(student, "Blackboard", found["attempt"], own_name, False, time, doubt),
        )


def _as_canvas(found: re.Match[str]) -> Origin:
    student = Student(found["name"], found["id"])
    return Origin(student, "Canvas", found["id"], found["own"] or "", bool(found["late"]))


def _canvas_readings(file: str) -> list[re.Match[str]]:
    if anonymous := CANVAS_ANONYMOUS.search(file):
        return [anonymous]
    readings = list(filter(None, [CANVAS.search(file), CANVAS_GROUP.search(file)]))
    # 02_lab.ipynb is a student's own name for a file: none of Canvas's numbers starts with 0.
    return [found for found in readings if not re.match(r"\d+_0", file[found.start("id") :])]


def _by_canvas(files: Sequence[str], known_ids: Collection[str]) -> Iterator[tuple[str, Origin]]:
    """People write such names too, as in lab_2_1001_final.ipynb, so a folder must look the part."""
    by_folder = defaultdict(list)
    for file in files:
        readings = _canvas_readings(file)
        readings = [found for found in readings if found["id"] in known_ids] or readings
        if len(readings) == 1:
            by_folder[file.rpartition("/")[0]].append(readings[0])
        elif readings:
            ids = " or ".join(found["id"] for found in readings)
            doubt = f"its name could mean the Canvas ID {ids}, which --roster can settle"
            yield file, Origin(Student(NOTEBOOK.sub("", file)), doubt=doubt)

    for folder, matches in by_folder.items():
        notebooks = sum(bool(NOTEBOOK.search(found.string)) for found in matches)
        is_a_class = len({found["name"] for found in matches}) > 1
        is_lone = not folder and notebooks <= 1  # in a student's own folder, numbers are dates
        is_sure = any(found["late"] or found.re is CANVAS_ANONYMOUS for found in matches)
        times = Counter((found["id"], found["own"]) for found in matches)
        for found in matches:
            # Canvas never gives one student two files of the same name.
            if (is_a_class or is_lone or is_sure) and times[found["id"], found["own"]] == 1:
                yield found.string, _as_canvas(found)
            elif not folder:
                doubt = "its name is like Canvas's, but the others are not, so it stands alone"
                yield found.string, Origin(Student(NOTEBOOK.sub("", found.string)), doubt=doubt)


def named_by_a_platform(files: Sequence[str], known_ids: Collection[str] = ()) -> dict[str, Origin]:
    """The origin of each file that has such a name. `known_ids` are those of a Canvas roster."""
    found = {file: origin for file in files if (origin := _by_moodle(file) or _by_d2l(file))}
    found |= _by_blackboard([file for file in files if file not in found])
    found |= _by_canvas([file for file in files if file not in found], known_ids)
    if any(origin.system == "D2L" for origin in found.values()):  # it adds a list of its own
        lists = [file for file in files if file not in found and file.endswith("index.html")]
        found |= dict.fromkeys(lists, Origin())
    return found
