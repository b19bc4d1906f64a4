"""MkDocs hooks. The site has the checkout's layout, so that the same links work in both."""

import re
from pathlib import Path
from posixpath import normpath

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parent.parent
_SHOWN = ("README.md", "LICENSE", "CITATION.cff", "docs/**/*.*", "examples/*/*.*")


def on_config(config: MkDocsConfig) -> None:
    """The menu is docs/index.md: a part for each heading, with the pages in its table's first column."""
    menu: list[object] = [{"ssplan": "README.md"}, {"Contents": "docs/index.md"}]
    for part in (ROOT / "docs/index.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        links = re.findall(r"(?m)^\| \[(.+?)\]\((.+?\.md)\)", part)
        pages = [{title.replace("\\", ""): normpath(f"docs/{path}")} for title, path in links]
        menu.append({part.partition("\n")[0]: pages})
    config.nav = menu


def on_files(files: Files, config: MkDocsConfig) -> Files:
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = [
        path.relative_to(ROOT) for pattern in _SHOWN for path in sorted(ROOT.glob(pattern)) if path.is_file()
    ]
    own = [File(path.as_posix(), str(ROOT), config.site_dir, config.use_directory_urls) for path in paths]
    return Files([*of_theme, *own])
