"""Look at a lesson: write its text and outputs to lesson.md, and its pictures as PNG files.

    python lessons/preview.py 02 FOLDER

Each explorer gives one sheet, with every control at its two ends. The CPU times are printed.
"""

import base64
import sys
from pathlib import Path

import build
import nbformat
import numpy as np
from PIL import Image, ImageDraw

from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.building.notebooks import notebook
from fairlearnkit.teaching.building.writing import run


def save_explorers(folder: str) -> None:
    """Runs in the lesson's kernel, after its last cell."""
    from sweep import visit

    from fairlearnkit.teaching.pictures.strays import cut_off
    from fairlearnkit.teaching.session import NOTEBOOK

    for number, explorer in enumerate(NOTEBOOK.explorers, 1):
        rows, seconds = [], []
        for name, control in explorer.controls.items():
            frames = []
            for spent in visit(control):
                seconds += [] if spent is None else [spent]
                frame = Image.fromarray(np.array(explorer.figure.canvas.buffer_rgba()))
                frames.append((f"{name} = {control.value}", frame, explorer.caption))
                for lost in cut_off(explorer.figure):
                    print(f"explorer {number}, {name} = {control.value}: the axes cut off {lost}")
            rows += [frames[0], frames[-1]]
        width, height = rows[0][1].width, rows[0][1].height + 16
        sheet = Image.new("RGB", (2 * width, len(rows) // 2 * height), "white")
        print(f"\nexplorer-{number}.png: a move takes {1000 * np.median(seconds):.0f} ms", end=" ")
        print(f"at the median and {1000 * max(seconds):.0f} ms at worst")
        for place, (setting, frame, caption) in enumerate(rows):
            left, top = place % 2 * width, place // 2 * height
            sheet.paste(frame, (left, top + 16))
            ImageDraw.Draw(sheet).text((left + 4, top + 2), setting, fill="red")
            print(f"  {setting}: {caption}")
        sheet.save(Path(folder, f"explorer-{number}.png"))


def preview(source: Lesson, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lesson = notebook(source, "solution", build.COURSE)
    last = "import time; print(f'The lesson took {time.process_time():.1f} s of CPU.')\n"
    last += f"import sys; sys.path.append({str(build.LESSONS)!r})\n"
    last += f"import preview\npreview.save_explorers({str(folder.resolve())!r})"
    lesson.cells.append(nbformat.v4.new_code_cell(last))
    *cells, report = run(lesson, data=[]).cells
    text, pictures = [], 0
    for cell in cells:
        text.append(f"```python\n{cell.source}\n```" if cell.cell_type == "code" else cell.source)
        for output in cell.get("outputs", []):
            data = output.get("data", {"text/plain": output.get("text")})
            if "image/png" in data:
                pictures += 1
                name = f"figure-{pictures}.png"
                (folder / name).write_bytes(base64.b64decode(data["image/png"]))
                text.append(f"![]({name})")
            else:
                text.append(data.get("text/markdown") or f"```text\n{data['text/plain']}\n```")
    (folder / "lesson.md").write_text("\n\n".join(text), encoding="utf-8")
    print(*(output.text for output in report.outputs if "text" in output), sep="")
    print(f"Wrote lesson.md and {pictures} figures to {folder}.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    preview(build.lessons(sys.argv[1:2])[0], Path(sys.argv[2]))
