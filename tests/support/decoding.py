"""Searches a folder for a word, inside every format that the warehouse holds."""

import zipfile

import pyarrow.parquet as pq
from pypdf import PdfReader


def decoded(path):
    content = path.read_bytes()
    text = content.decode("latin-1").replace("\0", "")
    if content.startswith(b"PAR1"):
        return text + str(pq.ParquetFile(path).read().to_pydict())
    if content.startswith(b"%PDF"):
        return text + "".join(page.extract_text() for page in PdfReader(path).pages)
    if content.startswith(b"PK"):
        with zipfile.ZipFile(path) as book:
            return text + "".join(str(book.read(name)) for name in book.namelist())
    return text


def files_with(word, folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [str(p.relative_to(folder)) for p in paths if word in f"{p.name} {decoded(p)}".lower()]
