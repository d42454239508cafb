from types import SimpleNamespace

import numpy as np
import pytest

from longaxis.errors import InputError
from longaxis.files.formats import decoding
from longaxis.files.grid.block import Block
from longaxis.files.options import TableOptions
from longaxis.files.tables.reading import open_table


@pytest.fixture
def read(tmp_path):
    """Read a path, or a file with the given text or bytes, to its end."""

    def read(content, **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "table.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, TableOptions(**options)) as table:
            whole = Block.joined(list(table.blocks()))
            return SimpleNamespace(
                values=np.array(whole.values if whole.is_dense else whole.values.toarray()),
                features=list(table.features),
                labels=whole.labels.to_dict(as_series=False),
                lines=whole.lines.tolist(),
                left_out=table.left_out,
                notes=" ".join(table.notes()),
                format=table.describe(),
            )

    return read


@pytest.fixture
def refusal(read):
    """The message with which a file is refused."""

    def refusal(content, **options):
        with pytest.raises(InputError) as caught:
            read(content, **options)
        return str(caught.value)

    return refusal


@pytest.fixture
def small_chunks(monkeypatch):
    """Put chunk boundaries everywhere, as a large file has them somewhere."""
    monkeypatch.setattr(decoding, "FIRST_CHUNK_BYTES", 256)
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 2048)
