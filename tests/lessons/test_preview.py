import build
import preview
from PIL import Image


def test_an_author_gets_a_lessons_text_and_its_explorers_sheet(tmp_path):
    preview.preview(build.lessons(["00"])[0], tmp_path)
    assert "Start here" in (tmp_path / "lesson.md").read_text(encoding="utf-8")
    with Image.open(tmp_path / "explorer-1.png") as sheet:
        assert sheet.convert("L").getextrema() == (0, 255)
