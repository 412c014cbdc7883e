"""What the tests of the readers share."""

import tempfile
from pathlib import Path

from hypothesis import strategies as st

_FOLDER = tempfile.TemporaryDirectory()

AWKWARD = ["<b>x</b>", "a;b(c):'d'", "$x$", "{x}", "=1+1", "Homo sapiens", "a_b", "001", "é[1]"]

names = st.one_of(
    st.sampled_from(AWKWARD),
    st.text("ab_ '\"()[]:;,#>=1é", min_size=1, max_size=12),
    st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=30),
).filter(lambda name: name == " ".join(name.split()))


def saved(content):
    """A file with this content, whose name says nothing about its format."""
    path = Path(_FOLDER.name) / "input"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
