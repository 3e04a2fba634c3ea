"""File format detection for all readers. The content determines the format; the file name never does."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from enum import StrEnum
from pathlib import Path
from typing import IO, Any, NoReturn

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.errors import wrap_parser_errors

HEADER_BYTE_COUNT = 2**14
HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
HDF5_SIGNATURE_OFFSETS = (0, 512, 1024, 2048, 4096, 8192)  # A user block may precede it, as in h5mu.
MAX_COMPRESSION_DEPTH = 2  # Some GEO downloads are compressed twice.
DAMAGED_ARCHIVE = "an archive, being truncated or damaged"


class FileFormat(StrEnum):
    """The formats that at least one reader supports. Each value is the name used in messages."""

    TEXT = "delimited text"
    WORKBOOK = "a workbook"
    PARQUET = "Parquet"
    HDF5 = "HDF5"
    ZARR = "a Zarr store"
    MATRIX_MARKET = "Matrix Market"
    DIRECTORY = "a directory"


# Signatures must not match a list that starts with a gene name, such as RDX, PAR1 or BAM1.
_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_SUPPORTED_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": FileFormat.WORKBOOK,
    rb"PAR1[\0\x15]": FileFormat.PARQUET,
    rb"(?i)%%matrixmarket": FileFormat.MATRIX_MARKET,
}
_ZARR_METADATA_FILES = ("zarr.json", ".zgroup", ".zarray")

EXPORT_AS_CSV = "export the table as CSV"
EXPORT_FROM_R = (
    "save a table with write.csv(x, 'x.csv'), or the counts of a Seurat or SingleCellExperiment object "
    "with DropletUtils::write10xCounts('directory', counts)"
)
_EXPORT_FROM_NUMPY = (
    "load it in Python and save it with gene names: pandas.DataFrame(x, columns=genes).to_csv('x.csv')"
)
_EXTRACT = "extract it, and pass the file or directory that it contains"
_QUANTIFY = "count the reads per gene first, for example with STAR and featureCounts, salmon or Cell Ranger"
_NOT_A_TABLE = f"obtain the table that it was made from, and {EXPORT_AS_CSV}"
_SUMMARIZE_ARRAYS = "normalize the arrays first, for example with oligo or limma in R, then use write.csv"

# Each row has the signature at the start of the decompressed content, the name and the export instructions.
_UNSUPPORTED_SIGNATURES = (
    (rb"RD[XAB][23]\r?\n[XAB]\r?\n", "an R data file (RData)", f"in R, load() it, then {EXPORT_FROM_R}"),
    (
        rb"X\n\0\0\0|B\n[\x02\x03]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n",
        "an R data file (rds)",
        f"in R, readRDS() it, then {EXPORT_FROM_R}",
    ),
    (rb"\x0b\x0e\x0a[\x0c\xc1\xcd]", "an R data file (qs)", f"in R, load it with qs, then {EXPORT_FROM_R}"),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", "in MATLAB, save it with writetable(x, 'x.csv')"),
    (
        rb"ARROW1\0|FEA1[^\n]{0,8}\0|\xff{4}..\0\0",
        "a Feather (Arrow) file",
        "convert it with pandas.read_feather(path).to_csv('x.csv'), or to Parquet",
    ),
    (rb"\x80[\x02-\x05]", "a Python pickle", "load it in Python and save it with to_csv() or write_h5ad()"),
    (rb"\x93NUMPY", "a NumPy array (npy)", _EXPORT_FROM_NUMPY),
    (rb"SQLite format 3\0", "an SQLite database", f"{EXPORT_AS_CSV} with sqlite3 -header -csv"),
    (rb"\$FL[23]@", "an SPSS file", EXPORT_AS_CSV),
    (rb"<stata_dta>", "a Stata file", EXPORT_AS_CSV),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", EXPORT_AS_CSV),
    (rb".{257}ustar(\0|  \0)", "a tar archive", _EXTRACT),
    (rb"7z\xbc\xaf", "a 7z archive", _EXTRACT),
    (rb"Rar!\x1a", "a RAR archive", _EXTRACT),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", "decompress it with zstd -d"),
    (rb"\x04\x22\x4d\x18", "an LZ4 archive", "decompress it with lz4 -d"),
    (rb"BAM\x01", "a BAM file of alignments", _QUANTIFY),
    (rb"CRAM[\x01-\x04]", "a CRAM file of alignments", _QUANTIFY),
    (rb"@(HD\tVN|SQ\tSN):", "a SAM file of alignments", _QUANTIFY),
    (rb"@[^\n]*\n[ACGTN]+\r?\n\+", "a FASTQ file of reads", _QUANTIFY),
    (rb"NCBI\.sra", "an SRA archive of reads", _QUANTIFY),
    (rb">[^\n]*\n[A-Za-z*]{20,}\r?\n", "a FASTA file of sequences", _QUANTIFY),
    (rb"\x26\xfc\x8f\x88", "a bigWig file of coverage", _QUANTIFY),
    (rb"##fileformat=VCF|BCF\x02", "a VCF file of variants", "pass a table that is indexed by gene"),
    (
        rb"##gff-version|(#[^\n]*\n)*([^\t\n]+\t){3}\d+\t\d+\t[^\t\n]+\t[-+.]\t[012.]\tgene_id ",
        "a GTF or GFF annotation",
        "pass a table that is indexed by gene, such as the output of featureCounts",
    ),
    (rb"\[CEL\]|@\0\0\0\x04\0\0\0|;\x01\0\0\0", "an Affymetrix CEL file", _SUMMARIZE_ARRAYS),
    (rb"IDAT[\x01-\x03]\0", "an Illumina IDAT file", _SUMMARIZE_ARRAYS),
    (rb"FCS\d\.\d {4}", "an FCS cytometry file", EXPORT_AS_CSV),
    (
        rb"\^(DATABASE = GeoMiame|(SERIES|SAMPLE|PLATFORM) = )",
        "a GEO SOFT file",
        "download the series matrix file of the series",
    ),
    (rb"%PDF-", "a PDF document", _NOT_A_TABLE),
    (rb"\{\\rtf", "an RTF document", "save it as plain text"),
    (rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a", "an image (PNG, JPEG, TIFF or GIF)", _NOT_A_TABLE),
    (rb"(?i)\s*<(!doctype html|html)", "an HTML page", f"repeat the download, or {EXPORT_AS_CSV}"),
    (rb"\s*<(\?xml|graphml)", "GraphML or other XML", EXPORT_AS_CSV),
    (rb'\s*(\{\s*"|\[\s*[\[{"])', "JSON", EXPORT_AS_CSV),
    (rb"version https://git-lfs", "a Git LFS pointer", "download the file with git lfs pull"),
)
_UNSUPPORTED_ZIP_MEMBERS = (
    (r".*\.npy", "a NumPy archive (npz)", _EXPORT_FROM_NUMPY),
    (r"word/document\.xml", "a Word document", f"copy it into a spreadsheet, and {EXPORT_AS_CSV}"),
    (r"Index/Document\.iwa", "an Apple Numbers document", EXPORT_AS_CSV),
    (r"(.*/)?(zarr\.json|\.zgroup)", "a Zarr store in a zip archive", _EXTRACT),
)


def reject_format(name: str, export_instructions: str) -> NoReturn:
    """Raise the error for the unsupported format `name`."""
    raise GenewireError(f"is {name}, which is not read; {export_instructions}")


def open_decompressed(file: Any) -> IO[bytes]:
    """Return a stream of the content of the buffered binary `file`, without gzip, bzip2 or xz compression."""
    for _ in range(MAX_COMPRESSION_DEPTH):
        prefix = file.peek(10)
        for signature, open_compressed in _DECOMPRESSORS.items():
            if re.match(signature, prefix):
                file = open_compressed(file)
    return file


def detect_format(path: Path) -> FileFormat:
    """Return the format of `path` after decompression. Raise a GenewireError for a known unsupported format.

    A pipe counts as TEXT, since reading its header would consume it; `read_grid` checks its content.
    """
    if path.is_dir():
        is_zarr = any((path / name).exists() for name in _ZARR_METADATA_FILES)
        return FileFormat.ZARR if is_zarr else FileFormat.DIRECTORY
    if not path.is_file():
        return FileFormat.TEXT
    with path.open("rb") as file, wrap_parser_errors(DAMAGED_ARCHIVE):
        return detect_header_format(open_decompressed(file).read(HEADER_BYTE_COUNT))


def detect_header_format(header: bytes) -> FileFormat:
    """Return the format of a file from `header`, its first HEADER_BYTE_COUNT decompressed bytes."""
    header = header.removeprefix(b"\xef\xbb\xbf")
    for signature, name, export_instructions in _UNSUPPORTED_SIGNATURES:
        if re.match(signature, header, re.DOTALL):
            reject_format(name, export_instructions)
    if any(header.startswith(HDF5_SIGNATURE, offset) for offset in HDF5_SIGNATURE_OFFSETS):
        return FileFormat.HDF5
    matches = (name for signature, name in _SUPPORTED_SIGNATURES.items() if re.match(signature, header))
    return next(matches, FileFormat.TEXT)


def check_zip_is_workbook(content: bytes) -> None:
    """Raise a GenewireError if `content` is a zip archive other than an xlsx, xlsb or ods workbook."""
    if not content.startswith(b"PK"):
        return
    with wrap_parser_errors("a workbook or zip archive, being truncated or damaged"):
        members = zipfile.ZipFile(io.BytesIO(content)).namelist()
    if any(member.lower().startswith(("xl/", "xl\\")) or member == "content.xml" for member in members):
        return
    for pattern, name, export_instructions in _UNSUPPORTED_ZIP_MEMBERS:
        if any(re.fullmatch(pattern, member) for member in members):
            reject_format(name, export_instructions)
    reject_format(f"a zip archive (of {format_truncated_list(members, 3)})", _EXTRACT)
