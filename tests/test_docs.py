import re
from pathlib import Path

from scripts.reference import pages

CHECKOUT = Path(__file__).parents[1]


def test_the_reference_pages_match_the_code():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert stale == [], "run: python -m scripts.reference"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    documents = sorted((CHECKOUT / "docs").glob("*.md"))
    for page in (CHECKOUT / "README.md", *documents):
        targets = re.findall(r"\]\((?!https?:|#|references/)([^)#]+)", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page.name
    readme = (CHECKOUT / "README.md").read_text("utf-8")
    assert [page.name for page in documents if f"docs/{page.name}" not in readme] == []
