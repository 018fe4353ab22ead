import shutil
from pathlib import Path
from random import Random

import pytest

from changes import Changes, Contents, create
from effort import SEED
from folder import Folder


@pytest.fixture
def random(request: pytest.FixtureRequest) -> Random:
    """Each test draws the same, whichever others run."""
    return Random(f"{SEED} {request.node.name}")


@pytest.fixture
def folder(tmp_path: Path) -> Folder:
    return Folder(tmp_path.resolve())


@pytest.fixture(scope="session")
def template(tmp_path_factory: pytest.TempPathFactory) -> tuple[Folder, Contents]:
    folder = Folder(tmp_path_factory.mktemp("template"))
    return folder, create(folder)


@pytest.fixture
def changes(folder: Folder, template: tuple[Folder, Contents], random: Random) -> Changes:
    """Fills `folder` with two tables and an object."""
    original, contents = template
    shutil.copytree(original.data, folder.data)
    return Changes(folder, contents, random)
