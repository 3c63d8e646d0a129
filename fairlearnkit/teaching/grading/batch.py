"""Grade all that a class handed in, several notebooks at a time, and write the results."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from threading import Event

from fairlearnkit.files import write_whole
from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.grading import feedback, reports
from fairlearnkit.teaching.grading.assignments import Assignment, of_the_course
from fairlearnkit.teaching.grading.marking import Rules, mark
from fairlearnkit.teaching.grading.marks import Grade, Result, best_attempts, by_student
from fairlearnkit.teaching.grading.outputs import Outputs, keep
from fairlearnkit.teaching.grading.roster import Roster, filled_copy, read_roster
from fairlearnkit.teaching.grading.students import told_apart
from fairlearnkit.teaching.grading.submissions import Submission, handed_in
from fairlearnkit.teaching.grading.summary import summary
from fairlearnkit.teaching.grading.written import Sheet
from fairlearnkit.validation import check_choice, check_count, check_number, listed


def _due(assignments: Sequence[Path], lesson: str | None) -> list[Assignment]:
    own = [Assignment.of(Lesson.at(path)) for path in assignments]
    if lesson is None:
        return own
    known, name = own or of_the_course(), Lesson(Path(lesson)).name
    check_choice("--lesson", name, sorted({one.lesson for one in known}))
    return [one for one in known if one.lesson == name]


def _roster(outputs: Outputs, due: Sequence[Assignment]) -> Roster | None:
    if outputs.roster is None or outputs.column is None:
        return None
    roster = read_roster(outputs.roster, outputs.column)
    if len(due) != 1:  # or the marks for some other lesson could go into the column
        raise ValueError(
            "A column takes one lesson's marks. Name it with --lesson or --assignment."
        )
    return roster


def _sheet(outputs: Outputs, due: Sequence[Assignment]) -> Sheet | None:
    if outputs.written:
        return Sheet(outputs.written, due)
    if (outputs.roster or outputs.gradebook) and any(one.handout.questions for one in due):
        raise ValueError(
            "The homework has written answers, without which a total would be too low. Add "
            "--written written.csv, to get the sheet in which to mark them."
        )
    return None


def _told_apart(results: Sequence[Result]) -> list[Result]:
    results = sorted(results, key=lambda result: result.marks.grade.file)
    files = [(origin.student, marks.grade.file, marks.grade.lesson) for origin, marks in results]
    return [
        Result(origin._replace(student=student), marks)
        for student, (origin, marks) in zip(told_apart(files), results)
    ]


def _mark_all(found: list[Submission], rules: Rules, jobs: int, out: Path) -> list[Result]:
    """The grade file is rewritten after each notebook, so a run that stops loses nothing."""
    from tqdm import tqdm

    results: list[Result] = []
    waiting, stop = dict(enumerate(found)), Event()
    rules = rules._replace(stop=stop)

    def so_far() -> bytes:
        unfinished = [(one.origin.student, one.file) for one in waiting.values()]
        return reports.grades(_told_apart(results), unfinished)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            started = {pool.submit(mark, one, rules): place for place, one in waiting.items()}
            for future in tqdm(as_completed(started), total=len(found), unit="file"):
                marks = future.result()
                results.append(Result(waiting.pop(started[future]).origin, marks))
                with suppress(OSError):  # somebody is looking at it, and the marking can go on
                    write_whole(out, so_far())
        except BaseException:
            stop.set()
            pool.shutdown(cancel_futures=True)
            if results:
                keep(out, so_far())
            raise
    return results


def _with_lateness(result: Result, due: Sequence[Assignment], roster: Roster | None) -> Result:
    origin, marks = result
    deadlines = [one.deadline for one in due if one.lesson == marks.grade.lesson and one.deadline]
    is_late = roster.is_late(origin) if roster else origin.is_late
    is_late |= any(origin.time and origin.time > deadline for deadline in deadlines)
    return Result(origin._replace(is_late=is_late), marks)


def _remarks(results: Sequence[Result], outputs: Outputs) -> Iterator[str]:
    for origin, marks in results:
        if origin.doubt:
            yield f"{marks.grade.file!r}: {origin.doubt}."
    graded = [result for result in results if result.marks.grade.lesson]
    if late := dict.fromkeys(origin.student.name for origin, _ in graded if origin.is_late):
        yield f"Late, at no cost: {listed(late, most=len(late))}."
    if unmarked := sum(len(result.marks.unmarked) for result in results):
        how = f"Fill in their points in {outputs.written}, and run this again with --overwrite."
        how = how if outputs.written else "For a sheet to mark them in, add --written written.csv."
        yield f"{unmarked} written answer(s) are not marked yet. {how}"


def _write_results(
    results: Sequence[Result], due: Sequence[Assignment], outputs: Outputs, roster: Roster | None
) -> Iterator[str]:
    keep(outputs.out, reports.grades(results))
    if outputs.gradebook:
        books = reports.gradebooks(outputs.gradebook, results, [one.lesson for one in due])
        for path, content in books.items():
            keep(path, content)
        yield f"Import {', '.join(map(str, books))}."
        if absent := reports.without_a_score(results):
            yield f"No score, so no row there: {', '.join(map(repr, absent))}."
    if roster:
        everyone = {student: files[0].origin for student, files in by_student(results).items()}
        said = list(roster.fill(best_attempts(results).get(due[0].lesson, {}), everyone))
        keep(filled_copy(roster.path), roster.content())
        yield from said
    if outputs.feedback_folder:
        for name, content in feedback.as_files(results).items():
            keep(outputs.feedback_folder / name, content)
    elif outputs.feedback:
        keep(outputs.feedback, feedback.as_zip(results))
    if outputs.summary:
        keep(outputs.summary, summary(results, due))


def grade_folder(
    folder: Path,
    outputs: Outputs,
    *,
    time_limit: float,
    jobs: int,
    memory_limit: float | None = None,
    assignments: Sequence[Path] = (),
    lesson: str | None = None,
) -> list[Grade]:
    """Grade every file in a folder or a zip, write the `outputs`, and say what needs a look."""
    check_number("--time-limit", time_limit, strict=True)
    check_count("--jobs", jobs)
    if memory_limit is not None and not memory_limit >= 1:
        raise ValueError(f"--memory-limit must be 1 GB or more; got {memory_limit}.")
    due = _due(assignments, lesson)
    roster, sheet = _roster(outputs, due), _sheet(outputs, due)
    lessons = {one.lesson for one in [*due, *of_the_course()]}
    outputs.check(folder, lessons)

    ours = [*outputs.files(lessons).values(), outputs.feedback, outputs.roster, *assignments]
    with handed_in(folder, list(filter(None, ours)), roster.ids() if roster else ()) as found:
        by_path = _mark_all(found, Rules(due, time_limit, memory_limit), jobs, outputs.out)

    results = [_with_lateness(result, due, roster) for result in _told_apart(by_path)]
    before, after = ({origin.student for origin, _ in each} for each in (by_path, results))
    if split := before - after:
        names = listed(sorted(student.name for student in split))
        print(f"{names}: several notebooks of one lesson may be several people's. Each has a row.")
    if sheet:
        if content := sheet.take(results):
            keep(sheet.path, content)
        results = list(map(sheet.merged, results))
    for line in [*_write_results(results, due, outputs, roster), *_remarks(results, outputs)]:
        print(line.encode(errors="replace").decode())  # a roster may be in any encoding
    return [result.marks.grade for result in results]
