"""Where the project is published. It is a setting of the build, and may be unknown."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
ON_GITHUB = re.compile(r"https://github\.com/([\w-]+/[\w.-]+?)(?:\.git)?/?")
COLAB_BRANCH = "colab"  # Colab opens notebooks from GitHub, so the workflow pushes them there


@dataclass(frozen=True)
class Repository:
    name: str  # as in "owner/project"
    commit: str

    @classmethod
    def at(cls, address: str) -> "Repository":
        """The repository at an address, at the commit that is checked out here."""
        if not (found := ON_GITHUB.fullmatch(address)):
            raise ValueError(
                "--repository must have the form https://github.com/OWNER/NAME, because Colab "
                f"opens notebooks from GitHub; got {address!r}."
            )
        commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True)
        return cls(found[1], commit.strip())

    @property
    def address(self) -> str:
        return f"https://github.com/{self.name}"

    @property
    def zip(self) -> str:
        """A saved notebook goes on installing the very version that it came from."""
        return f"{self.address}/archive/{self.commit}.zip"

    def file(self, path: str) -> str:
        return f"{self.address}/blob/{self.commit}/{path}"

    def on_colab(self, stem: str) -> str:
        notebook = f"{self.name}/blob/{COLAB_BRANCH}/{stem}.ipynb"
        return f"https://colab.research.google.com/github/{notebook}"
