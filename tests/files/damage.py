"""Sound files of every format, and seeded ways to damage them."""

import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

import longaxis

VALUES = np.random.default_rng(0).normal(size=(24, 4)).round(3) * [1, 2, 4, 8] + 20
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "c", "高"])
LABELLED = FRAME.assign(site=["Évry", "Sète, sud", "Lyon"] * 8, id=range(24))
SPARSE = scipy.sparse.csr_array(VALUES * (VALUES > 20))

# What a parser is likeliest to trip on.
_TOKENS = [
    *b'" , ; # % - . ( e 0 -1 1e999 1e308 nan inf null [] {} true Total'.split(),
    *(b"\n", b"\r", b"\t", b" ", b"\0", b"", b"\xff\xff\xff\x7f", b"\xef\xbb\xbf", b"\xc2\x85"),
    *(b"999999", b"2147483647", b"99999999999", b"9" * 20),
]


def _written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def tables():
    text = LABELLED.to_csv(index=False)
    return {
        "csv": text.encode(),
        "numbers": _written(lambda file: np.savetxt(file, VALUES, "%8.3f")),
        "european": f"Title\n\n{LABELLED.to_csv(sep=';', decimal=',')}".encode("gbk", "replace"),
        "utf-16": LABELLED.to_csv(sep="\t").encode("utf-16"),
        "gzip": gzip.compress(text.encode(), mtime=0),
        "xz": lzma.compress(text.encode(), preset=0),
        "xlsx": _written(lambda file: LABELLED.to_excel(file, engine="xlsxwriter")),
        "parquet": _written(lambda file: LABELLED.to_parquet(file, compression=None)),
        "npy": _written(lambda file: np.save(file, VALUES)),
        "npz": _written(lambda file: np.savez(file, X=VALUES, y=np.arange(24))),
        "sparse npz": _written(lambda file: scipy.sparse.save_npz(file, SPARSE)),
        "mat": _written(lambda file: scipy.io.savemat(file, {"X": VALUES, "t": "text"})),
        "sparse mat": _written(lambda file: scipy.io.savemat(file, {"X": SPARSE})),
        "mtx": _written(lambda file: scipy.io.mmwrite(file, VALUES)),
        "sparse mtx": _written(lambda file: scipy.io.mmwrite(file, SPARSE)),
    }


def stored(path):
    longaxis.fit(FRAME.mask(FRAME < 14), 2, scale=True, missing="impute").save(path)
    model = path.read_bytes()
    longaxis.PartialFit(2).add(FRAME).save(path)
    return {"model": model, "partial fit": path.read_bytes()}


def damaged(content, random):
    """A few changes. In an archive they are mostly to one member, so that its checksum holds."""
    if content.startswith(b"PK") and random.random() < 0.8:
        return _written(lambda file: _repack(content, file, random))
    for _ in range(random.choice([1, 1, 2, 5])):
        content = _changed(content, random)
    return content


def _repack(content, file, random):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        names = old.namelist()
        chosen = random.choice(names + [n for n in names if "sheet1" in n or "info" in n] * 8)
        for name in names:
            member = old.read(name)
            if name == chosen == "info.npy":
                text = damaged(np.load(io.BytesIO(member)).item().encode(), random)
                member = _written(lambda file, text=text: np.save(file, text.decode("latin-1")))
            elif name == chosen:
                member = damaged(member, random)
            new.writestr(name, member)


def _changed(content, random):
    at, other = (random.randrange(len(content) + 1) for _ in range(2))
    number = random.choice([*re.finditer(rb"[\d.]+", content), None])
    match random.randrange(7):
        case 0:
            return content[:at]
        case 1:
            return content[:at] + content[other:]
        case 2:
            return content[:at] + random.choice(_TOKENS) + content[at:]
        case 3 | 4 if number:
            return content[: number.start()] + random.choice(_TOKENS) + content[number.end() :]
    return content[:at] + random.randbytes(1) + content[at + 1 :]
